/* signal: `before` and `after` stand around what causes the script's signal, which must then show `in` the
 * logs or the metrics. log: the `request-ids` of the answers so far are in the log, or it has `no-secrets`.
 */
#include "step.h"

#include "kontrak/data/regex.h"
#include "kontrak/model/answer.h"
#include "kontrak/traffic/telemetry.h"
#include "kontrak/traffic/webhook.h"

#include <ctype.h>
#include <string.h>

/* Returns 1 once the log shows what it looks for, 0 until then, or -1. */
typedef int log_test(struct step *step, struct bytes log, const void *context);

static int poll_log(struct step *step, log_test *test, const void *context)
{
    struct polling polling = polling_start(step->lane, step->lane->target->limits.settle);
    struct bytes log;
    int found;

    do {
        struct arena *arena = arena_new();

        found = log_read(&log, step->lane, arena) < 0 ? -1 : test(step, log, context);
        arena_free(arena);
    } while (found == 0 && polling_goes_on(&polling));
    return found == 0 ? polling_ran_in_full(&polling) : found;
}

static struct bytes next_line(struct bytes *rest)
{
    const char *end = memchr(rest->data, '\n', rest->length);
    struct bytes line = {rest->data, end ? (size_t)(end - rest->data) : rest->length};
    size_t used = line.length + (end ? 1 : 0);

    *rest = (struct bytes){rest->data + used, rest->length - used};
    return line;
}

/* A short id, such as 7, must not be found inside a longer word. */
static bool holds_id(struct bytes text, struct bytes id)
{
    const char *end = text.data + text.length;

    for (const char *at = text.data;
         id.length > 0 && (at = memmem(at, (size_t)(end - at), id.data, id.length)); at++)
        if (id.length >= 16 || ((at == text.data || !isalnum((unsigned char)at[-1])) &&
                                (at + id.length == end || !isalnum((unsigned char)at[id.length]))))
            return true;
    return false;
}

static const struct value *ids_of_cause(const struct step *step)
{
    static const char *const names[] = {"key", "id", "event_id", "resource_id"};
    const struct actor *actor = step->actor;
    struct arena *arena = step->lane->arena;
    struct value *ids = value_list(arena);

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const struct value *id = scope_get(
            arena, actor->latest_event ? &actor->latest_event->scope : &actor->intent->scope, names[i]);

        if (value_is_scalar(id))
            value_append(arena, ids, id);
    }
    FOR_ENTRIES (entry, &step->stage->recording)
        if (entry->exchange->role == ROLE_ARRIVAL && value_is_scalar(entry->id))
            value_append(arena, ids, entry->id);
    return ids;
}

struct signal_search {
    const struct regex *pattern;
    const struct value *ids;
};

static int count_lines(size_t *out, struct step *step, struct bytes log, const struct signal_search *search)
{
    size_t steps = 0;

    for (*out = 0; log.length > 0;) {
        struct bytes line = next_line(&log);
        enum regex_result result = REGEX_NO_MATCH;

        line.length -= line.length > 0 && line.data[line.length - 1] == '\r' ? 1 : 0;
        FOR_ITEMS (id, search->ids)
            if (result == REGEX_NO_MATCH && holds_id(line, value_bytes(id)))
                result = regex_search_more(search->pattern, line, &steps);
        if (result == REGEX_GAVE_UP)
            return finding_unsure(&step->lane->finding, "the signal's pattern took too much work on the log");
        *out += result == REGEX_MATCH ? 1 : 0;
    }
    return 0;
}

static int mark_lines(struct step *step, struct bytes log, const void *search)
{
    size_t count;

    if (count_lines(&count, step, log, search) < 0)
        return -1;
    step->actor->signal_mark = (double)count;
    return 1;
}

static int has_new_line(struct step *step, struct bytes log, const void *search)
{
    size_t count;

    return count_lines(&count, step, log, search) < 0 ? -1 : (double)count > step->actor->signal_mark;
}

static int signal_in_log(struct step *step, const char *name, const struct value *pattern, bool is_before)
{
    struct signal_search search = {.ids = ids_of_cause(step)};
    struct finding *finding = &step->lane->finding;
    struct error err = {0};

    if (regex_compile(&search.pattern, step->lane->arena, value_bytes(pattern), &err) < 0)
        return finding_error(finding, &err);
    /* A line of the first, plain request may still be on its way, and must not be taken for the signal's. */
    if (is_before && step->actor->last && lane_sleep(step->lane, step->lane->target->limits.quiet) < 0)
        return -1;
    int found = poll_log(step, is_before ? mark_lines : has_new_line, &search);

    if (found != 0)
        return found < 0 ? -1 : 0;
    finding_compare(finding,
                    arena_printf(finding->arena, "a line that matches %s and holds %s", pattern->text,
                                 statuses_describe(finding->arena, search.ids)),
                    "none");
    return finding_fail(finding, "the signal %s wrote no line", name);
}

static int signal_in_metrics(struct step *step, const char *name, const char *counter, bool is_before)
{
    struct polling polling = polling_start(step->lane, step->lane->target->limits.settle);
    struct finding *finding = &step->lane->finding;
    struct exchange *exchange = NULL;
    double count;

    do {
        exchange_let_go(exchange, step->lane->arena);
        if (counter_read(&count, &exchange, step->lane, counter) < 0)
            return -1;
    } while (!is_before && !(count > step->actor->signal_mark) && polling_goes_on(&polling));
    recording_add(&step->stage->recording, (struct entry){.exchange = exchange});
    if (is_before)
        step->actor->signal_mark = count;
    if (is_before || count > step->actor->signal_mark)
        return 0;
    if (polling_ran_in_full(&polling) < 0)
        return -1;
    finding_compare(finding,
                    arena_printf(finding->arena, "%s above %.15g", counter, step->actor->signal_mark),
                    arena_printf(finding->arena, "%.15g", count));
    return finding_fail(finding, "the signal %s did not raise its counter", name);
}

int step_signal(struct step *step)
{
    const char *name = value_text(value_get(step->stage->script, "signal"));
    const char *medium = value_text(value_get(step->stage->script, "in"));
    const struct value *section = medium ? value_get(step->lane->target->contract, medium) : NULL;
    const struct value *declared = name ? value_get(value_get(section, "signals"), name) : NULL;
    bool is_before = value_is_text(step_get(step, "signal"), "before");

    if (!medium || !declared)
        return finding_unsure(&step->lane->finding, "the check is about no declared signal");
    if (strcmp(medium, "logs") == 0)
        return signal_in_log(step, name, declared, is_before);
    return signal_in_metrics(step, name, declared->text, is_before);
}

static int has_id(struct step *step, struct bytes log, const void *id)
{
    (void)step;
    return holds_id(log, value_bytes(id));
}

static int find_request_ids(struct step *step)
{
    struct finding *finding = &step->lane->finding;

    FOR_ENTRIES (entry, &step->stage->recording) {
        const struct value *id =
            answer_read(entry->exchange, value_get(step->lane->target->contract, "request_id"));
        int found = value_is_scalar(id) ? poll_log(step, has_id, id)
                                        : finding_unsure(finding, "an answer has no request id");

        if (found > 0)
            continue;
        finding_cite(finding, entry->exchange);
        if (found < 0)
            return -1;
        finding_compare(finding, arena_printf(finding->arena, "%s in the log", id->text), "not there");
        return finding_fail(finding, "the request id of an answer with status %d is not in the log",
                            entry->exchange->status);
    }
    return 0;
}

/* Whether the log has caught up with the step's own traffic, as far as that can be told. */
static int is_up_to_date(struct step *step, struct bytes log, const void *ids)
{
    (void)step;
    FOR_ITEMS (id, ids)
        if (holds_id(log, value_bytes(id)))
            return 1;
    return value_count(ids) == 0 && log.length > 0;
}

static int has_no_secret(struct step *step, struct bytes log, const void *nothing)
{
    const struct secrets *guarded = step->lane->target->guarded;
    struct finding *finding = &step->lane->finding;
    size_t doubtful = 0;

    (void)nothing;
    if (log.length == 0)
        return finding_unsure(finding, "nothing was logged during the run");
    for (size_t number = 1; log.length > 0; number++) {
        struct bytes line = next_line(&log);
        enum exposure exposure = secrets_exposure(guarded, line);

        doubtful = exposure == EXPOSURE_POSSIBLE && !doubtful ? number : doubtful;
        if (exposure != EXPOSURE_CERTAIN)
            continue;
        finding_compare(
            finding, "no credential or signing secret",
            secrets_redact_part(finding->arena, step->lane->target->secrets, line, 0, EXCERPT_BYTES).data);
        return finding_fail(finding, "line %zu of what the run caused to be logged holds a secret", number);
    }
    if (doubtful)
        return finding_unsure(
            finding, "line %zu may hold a secret, but one so plain could be there by chance", doubtful);
    return 1;
}

static int find_no_secrets(struct step *step)
{
    struct value *ids = value_clone(step->lane->arena, ids_of_cause(step));
    struct exchange *last = step->actor->last;
    const struct value *request_id =
        last ? answer_read(last, value_get(step->lane->target->contract, "request_id")) : NULL;

    if (value_is_scalar(request_id))
        value_append(step->lane->arena, ids, request_id);
    if (poll_log(step, is_up_to_date, ids) < 0 ||
        lane_sleep(step->lane, step->lane->target->limits.quiet) < 0)
        return -1;
    return poll_log(step, has_no_secret, NULL) < 0 ? -1 : 0;
}

int step_log(struct step *step)
{
    return value_is_text(step_get(step, "log"), "no-secrets") ? find_no_secrets(step)
                                                              : find_request_ids(step);
}
