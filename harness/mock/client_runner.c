#include "kontrak/mock/client_runner.h"

#include "failing_server.h"
#include "kontrak/base/clock.h"
#include "kontrak/client/action.h"
#include "kontrak/io/child.h"
#include "kontrak/secrets/learn.h"
#include "scratch.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_KEPT_OUTPUT_BYTES = 32 << 10, MAX_QUOTED_BYTES = 300 };

/* Clients that start together delay one another, which would blur their waits. */
static const double head_start = 0.05;
/* A stalled client is held a little past its limit, so that the history shows that it overstayed. */
static const double stall_margin = 0.05;

struct session {
    struct failing_server server;
    struct exchange *execution; /* holds the run's summary */
    struct scratch *scratch;
    struct child *child;
};

static const struct value *setting(const struct session *session, const char *keys)
{
    return value_at(session->server.intent->subject.section, keys);
}

/* The XDG folders fall back to ones under the fresh HOME. */
static bool is_inherited(const char *assignment, const struct value *own)
{
    static const char *const left_out[] = {"XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME",
                                           "XDG_STATE_HOME"};
    struct bytes name = {assignment, strcspn(assignment, "=")};

    for (size_t i = 0; i < COUNT_OF(left_out); i++)
        if (bytes_equal(name, bytes_of(left_out[i])))
            return false;
    return !value_get_bytes(own, name);
}

static const char *variable_of(const struct value *own, const char *name)
{
    return value_get(own, name) ? value_text(value_get(own, name)) : getenv(name);
}

/* A proxy could not reach the mock. Clients differ in which spelling they read, and take the other if it is
 * unset. */
static void exempt_loopback(struct arena *arena, struct value *own)
{
    static const char *const names[] = {"no_proxy", "NO_PROXY"};
    const char *lists[] = {variable_of(own, names[0]), variable_of(own, names[1])};

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *given = lists[i] && *lists[i] ? lists[i] : lists[1 - i];
        const char *list = "localhost,127.0.0.1";

        /* A star means all hosts only when it stands alone. */
        if (given && strcmp(given, "*") == 0)
            list = given;
        else if (given && *given)
            list = arena_printf(arena, "%s,%s", given, list);
        value_set(arena, own, names[i], value_string(arena, list));
    }
}

static int make_environment(struct child_command *command, const struct session *session, struct error *err)
{
    const struct intent *intent = session->server.intent;
    const struct value *given = setting(session, "env");
    struct arena *arena = intent->arena;
    struct value *own = value_map(arena);
    char **assignments = NULL;
    size_t count = 0;

    FOR_MEMBERS (variable, given) {
        struct bytes text;

        if (template_text(&text, arena, variable->value, &intent->scope, NULL, err) < 0)
            return -1;
        value_add(arena, own, variable->key, value_from_bytes(arena, text));
    }
    exempt_loopback(arena, own);
    if (session->server.play->is_east_of_utc && !value_get(own, "TZ")) {
        value_set(arena, own, "TZ", value_string(arena, "Asia/Tokyo"));
        session->server.summary->is_east_of_utc = true;
    }
    value_set(arena, own, "HOME", value_string(arena, session->scratch->home));
    value_set(arena, own, "TMPDIR", value_string(arena, session->scratch->tmp));
    FOR_MEMBERS (variable, own)
        ARENA_PUSH(arena, assignments, count,
                   arena_printf(arena, "%s=%s", variable->key->text, variable->value->text));
    for (char **assignment = environ; *assignment; assignment++)
        if (is_inherited(*assignment, own))
            ARENA_PUSH(arena, assignments, count, *assignment);
    ARENA_PUSH(arena, assignments, count, NULL);
    command->environment = assignments;
    return 0;
}

static bool holds_secret(const struct session *session, char *const *texts)
{
    for (; *texts; texts++)
        if (secrets_found_in(session->server.secrets, bytes_of(*texts)))
            return true;
    return false;
}

static int launch(struct session *session, struct arena *listening, struct error *err)
{
    const struct intent *intent = session->server.intent;
    struct exchange *execution = session->execution;
    struct child_command command;

    if (scratch_make(&session->scratch, intent->arena, err) < 0)
        return -1;
    if (value_is_true(setting(session, "tls")) &&
        certificate_make(&session->server.tls, intent->arena, session->scratch->root, err) < 0)
        return -1;
    if (failing_server_open(&session->server, listening, err) < 0 ||
        command_spell(&command, execution, setting(session, "command"), &intent->scope, err) < 0 ||
        make_environment(&command, session, err) < 0 ||
        child_start(&session->child, intent->arena, &command, err) < 0)
        return -1;
    session->server.client = session->child;
    session->server.summary->had_secret =
        holds_secret(session, command.words) || holds_secret(session, command.environment);
    session->server.summary->last_wait = -1;
    session->server.summary->play = session->server.play->name;
    session->server.summary->outage = session->server.play->title;
    session->server.summary->number = ++session->server.run->client_runs;
    execution->label = arena_printf(execution->arena, "run %zu", session->server.summary->number);
    execution->started = execution->sent = clock_monotonic();
    run_number(session->server.run, execution);
    return 0;
}

static bool goes_on(const struct session *session, double deadline)
{
    return !session->child->has_exited && !task_is_interrupted() &&
           !failing_server_has_had_enough(&session->server) && clock_monotonic() < deadline;
}

static void await_call(struct session *session)
{
    double deadline = session->execution->started + session->server.run->limits.max_wait;

    while (!session->server.first_attempt && goes_on(session, deadline))
        child_wait(session->child, deadline - clock_monotonic());
    if (session->server.first_attempt)
        task_sleep(session->server.first_attempt->started + head_start - clock_monotonic());
}

/* Counted from the first attempt. A client that has left a stall has the usual time to try again. */
static double time_bound(const struct session *session)
{
    const struct failing_server *server = &session->server;
    double within = value_seconds(setting(session, "retry.within"));

    if (!server->stalled)
        return within;
    double to_leave = server->stalled->started - server->first_attempt->started +
                      2 * value_seconds(setting(session, "timeout")) + stall_margin;

    if (server->stalled->finished == 0 && server->stalled == server->latest_attempt)
        return to_leave;
    return to_leave + within;
}

static double deadline_of(const struct session *session)
{
    const struct failing_server *server = &session->server;

    if (!server->first_attempt)
        return 0;
    return server->first_attempt->started + fmin(time_bound(session), server->run->limits.max_wait);
}

static enum ending await_end(struct session *session)
{
    const struct failing_server *server = &session->server;

    while (goes_on(session, deadline_of(session)))
        child_wait(session->child, deadline_of(session) - clock_monotonic());
    if (failing_server_has_had_enough(server))
        return ENDING_TOO_MANY_ATTEMPTS;
    if (session->child->has_exited)
        return ENDING_EXITED;
    if (task_is_interrupted() || !server->first_attempt || server->run->limits.max_wait < time_bound(session))
        return ENDING_CUT_SHORT;
    return ENDING_TOO_LATE;
}

static int supervise(struct session *session, struct error *err)
{
    struct failing_server *server = &session->server;
    struct arena *listening = arena_new();

    semaphore_acquire(&server->run->client_starts);
    int rc =
        task_is_interrupted() ? error_set(err, "the run was interrupted") : launch(session, listening, err);

    if (rc == 0)
        await_call(session);
    semaphore_release(&server->run->client_starts);
    if (rc == 0) {
        server->summary->ending = await_end(session);
        session->execution->finished = clock_monotonic();
        child_end(session->child);
        server->summary->exit_status = session->child->exit_status;
        if (server->stalled && server->stalled->finished == 0)
            server->stalled->finished = session->execution->finished;
    }
    arena_free(listening);
    return rc;
}

static void inspect_stream(struct session *session, const struct child_stream *stream, const char *name)
{
    struct client_run *summary = session->server.summary;
    struct bytes text = buffer_bytes(&stream->text);

    summary->printed_request_id |= summary->request_id && bytes_contain(text, bytes_of(summary->request_id));
    if (!summary->leak && secrets_found_in(session->server.secrets, text))
        summary->leak = name;
    if (stream->overflowed)
        summary->unsearched = name;
}

/* Its end. It is redacted here, since half a secret would not be recognised later. */
static struct bytes excerpt(const struct session *session, const struct child_stream *stream, size_t longest)
{
    struct bytes text = buffer_bytes(&stream->text);

    secrets_learn_text(session->server.run->secrets, text);
    return secrets_redact_part(session->server.intent->arena, session->server.run->secrets, text,
                               text.length > longest ? text.length - longest : 0, longest);
}

static void summarise(struct session *session)
{
    static const char *const endings[] = {
        [ENDING_TOO_MANY_ATTEMPTS] = "kontrak ended it for making too many attempts",
        [ENDING_TOO_LATE] = "kontrak ended it when its time was up",
        [ENDING_CUT_SHORT] = "it was still running after limits.max_wait",
    };
    struct exchange *execution = session->execution;
    struct client_run *summary = session->server.summary;
    struct buffer output = buffer_new(execution->arena);
    struct bytes out = excerpt(session, &session->child->out, MAX_KEPT_OUTPUT_BYTES);
    struct bytes err = excerpt(session, &session->child->err, MAX_KEPT_OUTPUT_BYTES);

    buffer_add(&output, out.data, out.length);
    buffer_add(&output, err.data, err.length);
    execution->response.body = buffer_bytes(&output);
    if (summary->ending != ENDING_EXITED)
        execution->failure = endings[summary->ending];
    else if (summary->exit_status != 0)
        execution->failure = arena_printf(execution->arena, "it exited with %d", summary->exit_status);
    else
        execution->status = 200;
    if (summary->request_id)
        summary->request_id = arena_strdup(execution->arena, summary->request_id);
    inspect_stream(session, &session->child->out, "standard output");
    inspect_stream(session, &session->child->err, "standard error");
    scratch_search(summary, execution->arena, session->scratch, session->server.secrets);
}

static int report_no_call(struct case_context *context, const struct session *session)
{
    struct buffer why = buffer_new(context->arena);
    const char *said = excerpt(session, &session->child->err, MAX_QUOTED_BYTES).data;
    size_t length = strlen(said);

    while (length > 0 && strchr("\r\n", said[length - 1]))
        length--;
    buffer_add_string(&why, session->execution->failure ? session->execution->failure : "it exited with 0");
    if (session->server.stray)
        buffer_printf(&why, "; its %s is neither client.call nor among client.routes", session->server.stray);
    if (session->server.tls.authority && !session->server.stray)
        buffer_add_string(&why, "; with client.tls it must speak HTTPS, and trust ${server_ca}");
    else if (session->server.trouble.garbled)
        buffer_add_string(&why, "; what it sent is not HTTP");
    if (length > 0)
        buffer_printf(&why, "; it said: %.*s", (int)length, said);
    finding_cite(&context->finding, session->execution);
    return finding_unsure(&context->finding, "the client made no call: %s", why.data);
}

static int record(struct history *history, struct case_context *context, struct session *session)
{
    const struct failing_server *server = &session->server;

    if (case_interrupted(context) < 0)
        return -1;
    summarise(session);
    run_show(session->execution, context->run);
    if (server->trouble.turned_away) {
        finding_cite(&context->finding, session->execution);
        return finding_unsure(&context->finding, "kontrak could not take all that the client sent: %s",
                              server->trouble.cause);
    }
    if (!server->first_attempt)
        return report_no_call(context, session);
    history_add_all(history, &server->seen);
    history_add(
        history,
        (struct move){.exchange = session->execution, .ref = server->intent->ref, .run = server->summary});
    history->is_cut_short |= server->summary->ending == ENDING_CUT_SHORT;
    return case_interrupted(context);
}

int client_runner_play(struct history *history, struct case_context *context, struct subject client,
                       const struct play *play)
{
    if (!context->run->may_execute)
        return finding_unsure(&context->finding, "the client is a command, which needs --allow-exec");
    struct arena *arena = arena_new();
    struct exchange *execution = exchange_new(ROLE_ACTION);
    struct session session = {.server = {context->run, intent_new(arena, context->run, client, NULL), play,
                                         .summary = ARENA_NEW(execution->arena, struct client_run)},
                              .execution = execution};
    struct error err = {0};
    int rc = supervise(&session, &err) < 0 ? finding_error(&context->finding, &err)
                                           : record(history, context, &session);

    arena_free(arena);
    exchange_release(execution);
    return rc;
}
