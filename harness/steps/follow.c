/* follow: WHAT (for built-in checks)
 * Polls `read` until the resource
 *   {to: STATE}         is in that state, or past it
 *   final               is in a final state
 *   rest                has settled, if it moved on under each earlier try of the case
 *   new-version         has another version than before its update
 *   onward              has had its time to change, whatever it did
 *   unchanged           has had its time to change after a refused request, and has not
 *   own-way             has had its time to change, and has done so only as its lifecycle allows
 *   winner              has ended as the one request that won the race left it
 *   visible             would be found on any replica, if the last request did not find it
 *   failed, succeeded   has ended so, as a long operation
 *   moved               is in another state, by itself or else by an action
 *   announced           is no longer behind the events that were sent */
#include "kontrak/model/lifecycle.h"
#include "kontrak/model/response.h"
#include "kontrak/runtime/intents.h"
#include "kontrak/runtime/state_poll.h"
#include "kontrak/runtime/stillness.h"
#include "kontrak/script/source.h"

#include <math.h>

struct follow_step {
    struct step step;
    const struct value *to;
    int (*follow)(struct case_run *run, struct actor *actor);
};

static const struct step_key keys[] = {{"follow", "value", NULL}, {0}};

static const struct value *operation_of(const struct actor *actor)
{
    return actor->intent->subject.section;
}

static int require_arrival(const struct state_poll *poll, double seconds, const char *expected)
{
    enum progress progress = state_poll_run(poll, seconds);

    if (progress == PROGRESS_ARRIVED)
        return 0;
    return progress == PROGRESS_FAILED ? -1 : resource_fall_short(poll->run, poll->actor, expected);
}

static enum progress has_new_version(const struct state_poll *poll, const struct move *reading)
{
    return poll->version && reading->version && !value_equal(poll->version, reading->version)
               ? PROGRESS_ARRIVED
               : PROGRESS_WAITING;
}

static int follow_new_version(struct case_run *run, struct actor *actor)
{
    struct state_poll poll = state_poll_of(run, actor, NULL, has_new_version);

    return require_arrival(&poll, run->context.run->limits.settle, "a new version");
}

static enum progress goes_on(const struct state_poll *poll, const struct move *reading)
{
    (void)poll, (void)reading;
    return PROGRESS_WAITING;
}

static int follow_onward(struct case_run *run, struct actor *actor)
{
    const struct limits *limits = &run->context.run->limits;
    struct state_poll poll = state_poll_of(run, actor, NULL, goes_on);

    poll.is_sparse = true;
    return state_poll_run(&poll, fmax(limits->settle, limits->quiet + 1)) == PROGRESS_FAILED ? -1 : 0;
}

static int follow_unchanged(struct case_run *run, struct actor *actor)
{
    if (actor->was_last_admitted)
        return finding_skip(&run->context.finding,
                            "the resource may have moved on by itself, and allowed it");
    return resource_stays(run, actor, actor->last, NULL);
}

static enum progress has_strayed(const struct state_poll *poll, const struct move *reading)
{
    if (lifecycle_declares(poll->operation, reading->state) &&
        !lifecycle_leads_to(poll->operation, poll->state, reading->state))
        return PROGRESS_MISSED;
    return PROGRESS_WAITING;
}

static int follow_own_way(struct case_run *run, struct actor *actor)
{
    struct state_poll poll = state_poll_of(run, actor, NULL, has_strayed);

    if (!lifecycle_declares(poll.operation, poll.state))
        return 0;
    poll.is_sparse = true;

    enum progress progress = state_poll_run(&poll, run->context.run->limits.settle);

    if (progress == PROGRESS_MISSED)
        return resource_fall_short(run, actor, resource_describe(run->context.arena, poll.state, NULL));
    return progress == PROGRESS_FAILED ? -1 : 0;
}

/* The members of the race have labels: an action's is its name. */
static int follow_winner(struct case_run *run, struct actor *actor)
{
    struct finding *finding = &run->context.finding;
    struct exchange *winner = NULL, *loser = NULL;

    FOR_EVIDENCE (move, &run->history) {
        if (!move->exchange->label)
            continue;
        if (move->is_admitted && winner) {
            finding_cite(finding, move->exchange);
            finding_compare(finding, "one success", "two");
            return finding_fail(finding, "both requests succeeded");
        }
        if (move->is_admitted)
            winner = move->exchange;
        else
            loser = move->exchange;
    }
    if (!winner || !loser) {
        finding->is_worth_another_try = true;
        return finding_unsure(finding, winner ? "only one request got through" : "neither request succeeded");
    }

    const struct value *action = value_get(value_get(operation_of(actor), "actions"), winner->label);
    int rc = winner->role == ROLE_ACTION ? resource_await_state(run, actor, value_get(action, "to"))
                                         : follow_new_version(run, actor);

    if (rc == 0 && resource_stays(run, actor, loser, winner) == 0)
        return 0;
    if (finding->verdict == VERDICT_FAIL)
        finding->message = "the resource did not end as the request that succeeded left it";
    return -1;
}

static int follow_visible(struct case_run *run, struct actor *actor)
{
    return resource_await_replicas(run, actor, actor->last);
}

/* The time is not up on one reading, which may be old. */
static int require_own_arrival(const struct state_poll *poll, double seconds, const char *expected)
{
    static const double few_readings = 0.1;
    enum progress progress = state_poll_run(poll, seconds);

    if (progress == PROGRESS_WAITING)
        return require_arrival(
            poll, resource_has_lagged(poll->run) ? poll->run->context.run->limits.settle : few_readings,
            expected);
    if (progress == PROGRESS_MISSED)
        return resource_fall_short(poll->run, poll->actor, expected);
    return progress == PROGRESS_FAILED ? -1 : 0;
}

static int follow_final(struct case_run *run, struct actor *actor)
{
    struct state_poll poll =
        state_poll_of(run, actor, value_at(operation_of(actor), "lifecycle.final"), state_is_in_goals);
    struct arena *arena = run->context.arena;
    double seconds = resource_own_time(actor);

    if (seconds == 0)
        seconds = fmax(run->context.run->limits.quiet, 1);
    return require_own_arrival(&poll, seconds,
                               arena_printf(arena, "a final state within %s", duration_text(arena, seconds)));
}

static int follow_rest(struct case_run *run, struct actor *actor)
{
    return run->is_last_try && resource_own_time(actor) > 0 ? follow_final(run, actor) : 0;
}

/* With no way to see the end of the operation, it is given all of its time. */
static int follow_long_operation(struct case_run *run, struct actor *actor, const struct value *goals)
{
    struct state_poll poll = state_poll_of(run, actor, goals, state_is_in_goals);
    double seconds = resource_own_time(actor);

    if (seconds == 0)
        seconds = run->context.run->limits.settle;
    if (!value_get(poll.operation, "read") || value_count(goals) == 0)
        return case_sleep(&run->context, seconds);
    return require_own_arrival(&poll, seconds, statuses_describe(run->context.arena, goals));
}

static int follow_failed(struct case_run *run, struct actor *actor)
{
    return follow_long_operation(run, actor, value_at(operation_of(actor), "rollback.failed"));
}

static int follow_succeeded(struct case_run *run, struct actor *actor)
{
    struct value *succeeded = value_list(run->context.arena);

    FOR_ITEMS (state, value_at(operation_of(actor), "lifecycle.final"))
        if (!value_has_text(value_at(operation_of(actor), "rollback.failed"), state))
            value_append(run->context.arena, succeeded, state);
    return follow_long_operation(run, actor, succeeded);
}

static const struct move *event_ahead_of(const struct state_poll *poll, const struct value *state,
                                         const struct value *version)
{
    FOR_EVIDENCE (event, &poll->run->history) {
        if (event->role != ROLE_ARRIVAL)
            continue;
        if (event->version && version && version_compare(event->version, version) == VERSION_FELL)
            return event;
        if (event->state && lifecycle_declares(poll->operation, event->state) &&
            !lifecycle_leads_to(poll->operation, event->state, state))
            return event;
    }
    return NULL;
}

static enum progress has_caught_up(const struct state_poll *poll, const struct move *reading)
{
    return event_ahead_of(poll, reading->state, reading->version) ? PROGRESS_WAITING : PROGRESS_ARRIVED;
}

static int follow_announced(struct case_run *run, struct actor *actor)
{
    struct state_poll poll = state_poll_of(run, actor, NULL, has_caught_up);

    if (state_poll_run(&poll, run->context.run->limits.settle) == PROGRESS_FAILED)
        return -1;

    const struct move *event = event_ahead_of(&poll, actor->state, actor->version);

    if (!event)
        return 0;
    finding_cite(&run->context.finding, event->exchange);
    return resource_fall_short(run, actor,
                               resource_describe(run->context.arena, event->state, event->version));
}

static int follow_moved(struct case_run *run, struct actor *actor)
{
    struct state_poll poll = state_poll_of(run, actor, NULL, state_has_changed);
    double seconds = resource_own_time(actor);

    if (seconds > 0 && !value_get(poll.operation, "read"))
        return case_sleep(&run->context, seconds);
    if (seconds > 0)
        return require_own_arrival(&poll, seconds, "another state");
    FOR_MEMBERS (action, value_get(poll.operation, "actions"))
        if (value_has_text(value_get(action->value, "from"), actor->state))
            return resource_take_action(run, actor, action->value);
    return resource_fall_short(run, actor, "a state that allows an action");
}

static void parse(struct step *step, struct step_source *source)
{
    static const struct {
        const char *word;
        int (*follow)(struct case_run *run, struct actor *actor);
    } goals[] = {
        {"final", follow_final},         {"new-version", follow_new_version}, {"unchanged", follow_unchanged},
        {"failed", follow_failed},       {"succeeded", follow_succeeded},     {"moved", follow_moved},
        {"announced", follow_announced}, {"onward", follow_onward},           {"rest", follow_rest},
        {"winner", follow_winner},       {"visible", follow_visible},         {"own-way", follow_own_way}};
    struct follow_step *follow = (struct follow_step *)step;

    if (value_count(source->argument) == 1)
        follow->to = value_get(source->argument, "to");
    for (size_t i = 0; i < COUNT_OF(goals); i++)
        if (value_is_text(source->argument, goals[i].word))
            follow->follow = goals[i].follow;
    if (!follow->follow && !follow->to)
        step_refuse(source, "follow", "names nothing that can be followed");
}

static void add_traits(struct traits *traits, const struct step *step)
{
    const struct follow_step *follow = (const struct follow_step *)step;
    const struct value *operation = step->intent->subject.section;

    traits_poll(traits, value_get(operation, "read"), 2);
    if (follow->follow == follow_moved)
        traits_actions(traits, operation);
    if (follow->follow == follow_unchanged || follow->follow == follow_winner ||
        follow->follow == follow_own_way)
        resource_stays_traits(traits, step->intent);
}

static int run_follow(struct case_run *run, const struct step *step)
{
    const struct follow_step *follow = (const struct follow_step *)step;
    struct actor *actor;

    if (intent_set_up(&actor, run, step->intent) < 0)
        return -1;
    return follow->to ? resource_await_state(run, actor, follow->to) : follow->follow(run, actor);
}

const struct step_kind follow_kind = {.keys = keys,
                                      .size = sizeof(struct follow_step),
                                      .activity = "waiting for a change of state",
                                      .parse = parse,
                                      .traits = add_traits,
                                      .run = run_follow};
