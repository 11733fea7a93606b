#include "kontrak/runtime/state_poll.h"

#include "kontrak/data/json.h"
#include "kontrak/model/lifecycle.h"
#include "kontrak/model/response.h"
#include "kontrak/runtime/operation.h"

struct state_poll state_poll_of(struct case_run *run, struct actor *actor, const struct value *goals,
                                state_test *test)
{
    return (struct state_poll){
        run, actor, actor->intent->subject.section, goals, actor->state, actor->version, test};
}

static int unreadable(struct case_run *run, const struct move *reading, const char *why)
{
    finding_cite(&run->context.finding, reading->exchange);
    return finding_unsure(&run->context.finding, "%s", why);
}

/* It is evidence only if it shows something new. */
static int read_once(struct move *out, const struct state_poll *poll)
{
    struct actor *actor = poll->actor;
    const struct value *state = actor->state, *version = actor->version;
    bool is_first = !actor->last || actor->last->role != ROLE_READ;

    if (operation_try(out, poll->run, &poll->run->context, actor, route_of_read(poll->operation)) < 0)
        return -1;
    if (out->is_admitted && (is_first || state != actor->state || version != actor->version))
        history_add(&poll->run->history, *out);
    else
        history_note(&poll->run->history, *out);
    return 0;
}

/* A read that fails may only be lagging, so it counts once the time is up. */
enum progress state_poll_run(const struct state_poll *poll, double seconds)
{
    struct case_run *run = poll->run;
    struct case_context *context = &run->context;
    const struct value *id = intent_get(poll->actor->intent, "id");
    struct polling polling = polling_start(context, seconds),
                   lag = polling_start(context, context->run->limits.settle);
    struct move reading;

    do {
        if (read_once(&reading, poll) < 0)
            return PROGRESS_FAILED;
        if (reading.exchange->unread)
            return finding_unread(&context->finding, reading.exchange);
        if (id && reading.id && !value_has_text(id, reading.id))
            return unreadable(run, &reading, "read returned another resource");

        enum progress progress = reading.state ? poll->test(poll, &reading) : PROGRESS_WAITING;

        if (progress != PROGRESS_WAITING)
            return progress;
    } while (polling_goes_on(&polling) || (!reading.is_admitted && polling_goes_on(&lag)));

    if (!reading.is_admitted)
        return unreadable(run, &reading, "read did not succeed");
    if (!reading.state)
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
    return value_has_text(poll->state, reading->state) ? PROGRESS_WAITING : PROGRESS_ARRIVED;
}

int resource_has_moved(bool *out, struct case_run *run, struct actor *actor, double seconds)
{
    struct state_poll poll = state_poll_of(run, actor, NULL, state_has_changed);
    enum progress progress = state_poll_run(&poll, seconds);

    *out = progress == PROGRESS_ARRIVED;
    return progress == PROGRESS_FAILED ? -1 : 0;
}

/* The state may have come and gone between two reads. */
static enum progress is_at_or_past_goal(const struct state_poll *poll, const struct move *reading)
{
    if (value_has_text(poll->goals, reading->state))
        return PROGRESS_ARRIVED;
    if (value_has_text(poll->state, reading->state))
        return PROGRESS_WAITING;
    if (!lifecycle_is_final(poll->operation, poll->goals) &&
        lifecycle_leads_to(poll->operation, poll->goals, reading->state))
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
    run->context.finding.is_worth_another_try = !value_has_text(poll.state, actor->state);
    return resource_fall_short(run, actor, json_describe(run->context.arena, state));
}

int resource_excuse_failure(struct case_run *run, struct actor *actor)
{
    struct finding *finding = &run->context.finding, failure = *finding;
    bool has_moved;

    if (failure.verdict != VERDICT_FAIL || !value_get(actor->intent->subject.section, "read"))
        return -1;
    *finding = finding_new(failure.arena);
    if (resource_has_moved(&has_moved, run, actor, run->context.run->limits.settle) < 0)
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
