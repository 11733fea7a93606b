#include "kontrak/runtime/state_poll.h"

#include "kontrak/data/json.h"
#include "kontrak/model/lifecycle.h"
#include "kontrak/model/response.h"
#include "kontrak/runtime/operation.h"

#include <string.h>

struct state_poll state_poll_of(struct case_run *run, struct actor *actor, const struct value *goals,
                                state_test *test)
{
    return (struct state_poll){
        run, actor, actor->intent->subject.section, goals, actor->state, actor->version, .test = test};
}

static int unreadable(struct case_run *run, const struct move *reading, const char *why)
{
    finding_cite(&run->context.finding, reading->exchange);
    return finding_unsure(&run->context.finding, "%s", why);
}

/* Whether it is in one of the goals, or may get there by itself. */
static bool resource_moves_to(const struct case_run *run, const struct actor *actor, const struct value *from,
                              const struct value *goals)
{
    return lifecycle_moves_to(run->context.run->contract, actor->intent->subject.section, from, goals);
}

static bool has_seen_version(const struct state_poll *poll, const struct value *version)
{
    FOR_EVIDENCE (move, &poll->run->history)
        if (move->version && strcmp(move->ref, poll->actor->intent->ref) == 0 &&
            value_equal(move->version, version))
            return true;
    return false;
}

/* Whether a replica that lags could show this after `known`. */
static bool is_old(const struct state_poll *poll, const struct actor *known, const struct move *reading)
{
    const struct value *state = reading->state, *version = reading->version;

    if (version_is_above(version, known->version))
        return false;
    if (!state || !known->state || value_has_text(known->state, state))
        return version && known->version && !value_equal(version, known->version) &&
               (version_is_above(known->version, version) || has_seen_version(poll, version));
    if (!lifecycle_leads_to(poll->operation, state, known->state))
        return false;
    if (version_is_above(known->version, version))
        return true;
    /* Where states form a circle, it may have come round again. */
    if (value_has_text(poll->goals, state) && lifecycle_leads_to(poll->operation, known->state, state))
        return false;
    return !resource_moves_to(poll->run, known, known->state, state);
}

static void keep_what_was_known(struct actor *actor, const struct actor *known, const struct value *version)
{
    actor->state = known->state;
    actor->version = known->version;
    actor->previous_version = known->previous_version;
    intent_set(actor->intent, "version", version);
}

/* A read that fails or is old may only be lagging, so it counts once that has lasted for `limits.settle`. It
 * is evidence only if it shows something new. */
static int read_latest(struct move *out, const struct state_poll *poll)
{
    struct case_run *run = poll->run;
    struct actor *actor = poll->actor, known = *actor;
    const struct value *version = intent_get(actor->intent, "version");
    struct polling lag = polling_start(&run->context, run->context.run->limits.settle);
    bool is_first = !actor->last || actor->last->role != ROLE_READ || !actor->was_last_admitted;

    for (;;) {
        if (operation_try(out, run, &run->context, actor, route_of_read(poll->operation)) < 0)
            return -1;
        if (out->exchange->unread || (out->is_admitted && !is_old(poll, &known, out)))
            break;
        if (!polling_goes_on(&lag)) {
            if (out->is_admitted && polling_ran_in_full(&lag) < 0)
                return -1;
            break;
        }
        history_note(&run->history, (struct move){out->exchange, out->ref, .is_admitted = false});
        keep_what_was_known(actor, &known, version);
    }
    if (out->is_admitted && (is_first || known.state != actor->state || known.version != actor->version))
        history_add(&run->history, *out);
    else
        history_note(&run->history, *out);
    return 0;
}

bool resource_needs_no_read(const struct case_run *run, const struct actor *actor)
{
    if (!run->is_hurried || !actor->state || actor->last->role != ROLE_REQUEST)
        return false;
    if (value_get(actor->intent->subject.section, "version") && !actor->version)
        return false;
    return resource_own_time(actor) > 0;
}

bool resource_has_lagged(const struct case_run *run)
{
    FOR_MOVES (move, &run->history)
        if (move->role == ROLE_READ && !move->is_admitted)
            return true;
    return false;
}

enum progress state_poll_run(const struct state_poll *poll, double seconds)
{
    struct case_run *run = poll->run;
    struct case_context *context = &run->context;
    const struct value *id = intent_get(poll->actor->intent, "id");
    bool has_states = value_get(poll->operation, "lifecycle") || value_get(poll->operation, "rollback");
    struct polling polling = polling_start(context, seconds);
    struct move reading;

    if (poll->is_sparse) {
        polling.pause = seconds / 20;
        polling.longest_pause = seconds;
    }
    do {
        if (read_latest(&reading, poll) < 0)
            return PROGRESS_FAILED;
        if (reading.exchange->unread)
            return finding_unread(&context->finding, reading.exchange);
        if (id && reading.id && !value_has_text(id, reading.id))
            return unreadable(run, &reading, "read returned another resource");

        bool is_usable = reading.state || (reading.is_admitted && !has_states);
        enum progress progress = is_usable ? poll->test(poll, &reading) : PROGRESS_WAITING;

        if (progress != PROGRESS_WAITING)
            return progress;
    } while (polling_goes_on(&polling));

    if (!reading.is_admitted)
        return unreadable(run, &reading, "read did not succeed");
    if (!reading.state && has_states)
        return unreadable(
            run, &reading,
            arena_printf(context->arena, "read's response has no state at %s",
                         location_describe(context->arena, value_get(poll->operation, "state"))));
    return polling_ran_in_full(&polling) < 0 ? PROGRESS_FAILED : PROGRESS_WAITING;
}

enum progress state_is_in_goals(const struct state_poll *poll, const struct move *reading)
{
    if (value_has_text(poll->goals, reading->state))
        return PROGRESS_ARRIVED;
    return lifecycle_is_final(poll->operation, reading->state) ? PROGRESS_MISSED : PROGRESS_WAITING;
}

enum progress state_has_changed(const struct state_poll *poll, const struct move *reading)
{
    if (poll->version && reading->version && !value_equal(poll->version, reading->version))
        return PROGRESS_ARRIVED;
    return !reading->state || value_has_text(poll->state, reading->state) ? PROGRESS_WAITING
                                                                          : PROGRESS_ARRIVED;
}

bool resource_was_moved(const struct case_run *run, const struct actor *actor, const struct value *from)
{
    const struct value *operation = actor->intent->subject.section;

    /* A state that is not declared is a fault of its own. */
    return lifecycle_declares(operation, from) && lifecycle_declares(operation, actor->state) &&
           !resource_moves_to(run, actor, from, actor->state);
}

static int has_moved_by_itself(bool *out, struct case_run *run, struct actor *actor)
{
    struct state_poll poll = state_poll_of(run, actor, NULL, state_has_changed);
    enum progress progress = state_poll_run(&poll, run->context.run->limits.settle);

    *out = progress == PROGRESS_ARRIVED && !resource_was_moved(run, actor, poll.state);
    return progress == PROGRESS_FAILED ? -1 : 0;
}

/* The state may have come and gone between two reads. */
static enum progress is_at_or_past_goal(const struct state_poll *poll, const struct move *reading)
{
    if (value_has_text(poll->goals, reading->state))
        return PROGRESS_ARRIVED;
    if (value_has_text(poll->state, reading->state))
        return PROGRESS_WAITING;
    if (resource_moves_to(poll->run, poll->actor, poll->goals, reading->state))
        return PROGRESS_ARRIVED;
    return state_is_in_goals(poll, reading);
}

int resource_await_state(struct case_run *run, struct actor *actor, const struct value *state)
{
    struct state_poll poll = state_poll_of(run, actor, state, is_at_or_past_goal);
    enum progress progress = state_poll_run(&poll, run->context.run->limits.settle);

    if (progress == PROGRESS_ARRIVED)
        return 0;
    if (progress == PROGRESS_FAILED)
        return -1;
    /* It may have lost a race with the resource's own progress. That it should do so every time is a fault.
     */
    run->context.finding.is_worth_another_try =
        !value_has_text(poll.state, actor->state) && !resource_was_moved(run, actor, poll.state);
    return resource_fall_short(run, actor, json_describe(run->context.arena, state));
}

int resource_excuse_failure(struct case_run *run, struct actor *actor)
{
    struct finding *finding = &run->context.finding, failure = *finding;
    bool has_moved;

    if (failure.verdict != VERDICT_FAIL || !value_get(actor->intent->subject.section, "read"))
        return -1;
    *finding = finding_new(failure.arena);
    if (has_moved_by_itself(&has_moved, run, actor) < 0)
        return -1;
    *finding = failure;
    if (!has_moved)
        return -1;
    finding->is_worth_another_try = true;
    return finding_unsure(finding, "the resource kept moving on by itself before the request arrived");
}

int resource_take_action(struct case_run *run, struct actor *actor, const struct value *action)
{
    if (operation_call(run, &run->context, actor, (struct route){ROLE_ACTION, value_get(action, "request")}) <
        0)
        return resource_excuse_failure(run, actor);
    if (!value_get(actor->intent->subject.section, "read"))
        return 0;
    return resource_await_state(run, actor, value_get(action, "to"));
}

int resource_await_replicas(struct case_run *run, const struct actor *actor, const struct exchange *refusal)
{
    if (refusal->status == 401 || refusal->status == 403)
        return 0;
    return case_sleep(&run->context, actor->first_sent + run->context.run->limits.settle - clock_monotonic());
}

double resource_own_time(const struct actor *actor)
{
    return value_seconds(value_at(actor->intent->subject.section, "lifecycle.settles_within"));
}

const char *resource_describe(struct arena *arena, const struct value *state, const struct value *version)
{
    if (!version)
        return json_describe(arena, state);
    return arena_printf(arena, "%s, version %s", json_describe(arena, state), json_describe(arena, version));
}

int resource_fall_short(struct case_run *run, const struct actor *actor, const char *expected)
{
    struct finding *finding = &run->context.finding;

    finding_cite(finding, actor->last);
    finding_compare(finding, expected, resource_describe(finding->arena, actor->state, actor->version));
    return finding_fail(finding, "the resource did not get to %s", expected);
}
