/* follow: polls `read` for a `final` state, a `new-version`, the state `{to: STATE}`, or to see the resource
 * `unchanged`, or until a long operation has `failed` or `succeeded`, or until it has `moved` or is as
 * `announced`. reach: brings it to one of some states, by actions where they lead there, else by waiting. */
#include "step.h"

#include "kontrak/base/clock.h"
#include "kontrak/data/json.h"
#include "kontrak/model/answer.h"
#include "kontrak/model/lifecycle.h"

#include <math.h>

enum progress { PROGRESS_FAILED = -1, PROGRESS_WAITING, PROGRESS_ARRIVED, PROGRESS_MISSED };

struct pursuit {
    struct step *step;
    const struct value *goals;
    const struct value *state, *version; /* when it began */
    enum progress (*test)(const struct pursuit *pursuit, const struct entry *reading);
};

static struct pursuit pursuit_of(struct step *step, const struct value *goals,
                                 enum progress (*test)(const struct pursuit *, const struct entry *))
{
    return (struct pursuit){step, goals, step->actor->state, step->actor->version, test};
}

static int unreadable(struct step *step, const struct entry *reading, const char *why)
{
    finding_cite(&step->lane->finding, reading->exchange);
    return finding_unsure(&step->lane->finding, "%s", why);
}

/* A read that fails may only be lagging, so it counts once the time is up. */
static enum progress pursue(const struct pursuit *pursuit, double seconds)
{
    struct step *step = pursuit->step;
    const struct value *id = intent_get(step->actor->intent, "id");
    struct polling polling = polling_start(step->lane, seconds);
    struct polling lag = polling_start(step->lane, step->lane->target->limits.settle);
    struct entry reading = {0};

    do {
        struct entry before = reading;

        if (call_read(&reading, step) < 0)
            return PROGRESS_FAILED;
        /* The actor points into its latest success and its latest failure. */
        if (before.is_admitted == reading.is_admitted)
            exchange_let_go(before.exchange, step->stage->lane.arena);
        if (reading.exchange->unread)
            return finding_unread(&step->lane->finding, reading.exchange);
        if (id && reading.id && !value_has_text(id, reading.id))
            return unreadable(step, &reading, "read returned another resource");
        enum progress progress = reading.state ? pursuit->test(pursuit, &reading) : PROGRESS_WAITING;

        if (progress != PROGRESS_WAITING)
            return progress;
    } while (polling_goes_on(&polling) || (!reading.is_admitted && polling_goes_on(&lag)));
    if (!reading.is_admitted)
        return unreadable(step, &reading, "read did not succeed");
    if (!reading.state)
        return unreadable(
            step, &reading,
            arena_printf(step->lane->arena, "read's answer has no state at %s",
                         location_describe(step->lane->arena, value_get(step_section(step), "state"))));
    return polling_ran_in_full(&polling) < 0 ? PROGRESS_FAILED : PROGRESS_WAITING;
}

static enum progress is_in_goals(const struct pursuit *pursuit, const struct entry *reading)
{
    const struct value *operation = step_section(pursuit->step);

    if (value_has_text(pursuit->goals, reading->state))
        return PROGRESS_ARRIVED;
    return lifecycle_is_final(operation, reading->state) ? PROGRESS_MISSED : PROGRESS_WAITING;
}

/* The state may have come and gone between two reads. */
static enum progress is_at_or_past_goal(const struct pursuit *pursuit, const struct entry *reading)
{
    const struct value *operation = step_section(pursuit->step);

    if (value_has_text(pursuit->goals, reading->state))
        return PROGRESS_ARRIVED;
    if (value_has_text(pursuit->state, reading->state))
        return PROGRESS_WAITING;
    if (!lifecycle_is_final(operation, pursuit->goals) &&
        lifecycle_leads_to(operation, pursuit->goals, reading->state))
        return PROGRESS_ARRIVED;
    return is_in_goals(pursuit, reading);
}

static enum progress has_new_version(const struct pursuit *pursuit, const struct entry *reading)
{
    const struct value *used = pursuit->step->actor->used_version;

    return used && reading->version && !value_equal(used, reading->version) ? PROGRESS_ARRIVED
                                                                            : PROGRESS_WAITING;
}

static enum progress has_changed(const struct pursuit *pursuit, const struct entry *reading)
{
    bool is_new_version =
        pursuit->version && reading->version && !value_equal(pursuit->version, reading->version);

    return is_new_version || !value_has_text(pursuit->state, reading->state) ? PROGRESS_ARRIVED
                                                                             : PROGRESS_WAITING;
}

int follow_has_moved(bool *out, struct step *step, double seconds)
{
    struct pursuit pursuit = pursuit_of(step, NULL, has_changed);
    enum progress progress = pursue(&pursuit, seconds);

    *out = progress == PROGRESS_ARRIVED;
    return progress == PROGRESS_FAILED ? -1 : 0;
}

static const char *describe(struct arena *arena, const struct value *state, const struct value *version)
{
    return arena_printf(arena, "%s%s%s", json_describe(arena, state), version ? ", version " : "",
                        version ? json_describe(arena, version) : "");
}

static int fall_short(struct step *step, const char *expected)
{
    finding_cite(&step->lane->finding, step->actor->last);
    finding_compare(&step->lane->finding, expected,
                    describe(step->lane->arena, step->actor->state, step->actor->version));
    return finding_fail(&step->lane->finding, "the resource did not get to %s", expected);
}

static int follow_unchanged(struct step *step)
{
    const char *before = describe(step->lane->arena, step->actor->state, step->actor->version);
    bool has_moved;

    if (hook_run(step, "drain") < 0 || step->stage->host->witness(step->stage) < 0 ||
        follow_has_moved(&has_moved, step, step->lane->target->limits.quiet) < 0)
        return -1;
    return has_moved ? fall_short(step, before) : 0;
}

static double own_time(const struct step *step)
{
    return value_seconds(value_at(step_section(step), "lifecycle.settles_within"));
}

static int follow_final(struct step *step)
{
    struct pursuit pursuit = pursuit_of(step, value_at(step_section(step), "lifecycle.final"), is_in_goals);
    double seconds = own_time(step) > 0 ? own_time(step) : fmax(step->lane->target->limits.quiet, 1);
    enum progress progress = pursue(&pursuit, seconds);

    if (progress == PROGRESS_WAITING)
        return fall_short(step, arena_printf(step->lane->arena, "a final state within %s",
                                             duration_text(step->lane->arena, seconds)));
    return progress == PROGRESS_FAILED ? -1 : 0;
}

/* With no way to see the end of the operation, it is given all of its time. */
static int follow_long_operation(struct step *step, bool should_fail)
{
    const struct value *operation = step_section(step), *failed = value_at(operation, "rollback.failed");
    struct value *succeeded = value_list(step->lane->arena);
    double seconds = own_time(step) > 0 ? own_time(step) : step->lane->target->limits.settle;

    FOR_ITEMS (state, value_at(operation, "lifecycle.final"))
        if (!value_has_text(failed, state))
            value_append(step->lane->arena, succeeded, state);
    struct pursuit pursuit = pursuit_of(step, should_fail ? failed : succeeded, is_in_goals);

    if (!value_get(operation, "read") || value_count(pursuit.goals) == 0)
        return lane_sleep(step->lane, seconds);
    enum progress progress = pursue(&pursuit, seconds);

    if (progress == PROGRESS_ARRIVED || progress == PROGRESS_FAILED)
        return progress == PROGRESS_FAILED ? -1 : 0;
    return fall_short(step, statuses_describe(step->lane->arena, pursuit.goals));
}

static const struct entry *event_ahead_of(const struct step *step, const struct value *state,
                                          const struct value *version)
{
    FOR_ENTRIES (event, &step->stage->recording) {
        if (event->exchange->role != ROLE_ARRIVAL)
            continue;
        if (event->version && version && version_compare(event->version, version) == VERSION_FELL)
            return event;
        if (event->state && lifecycle_declares(step_section(step), event->state) &&
            !lifecycle_leads_to(step_section(step), event->state, state))
            return event;
    }
    return NULL;
}

static enum progress has_caught_up(const struct pursuit *pursuit, const struct entry *reading)
{
    return event_ahead_of(pursuit->step, reading->state, reading->version) ? PROGRESS_WAITING
                                                                           : PROGRESS_ARRIVED;
}

static int follow_announced(struct step *step)
{
    struct pursuit pursuit = pursuit_of(step, NULL, has_caught_up);

    if (pursue(&pursuit, step->lane->target->limits.settle) == PROGRESS_FAILED)
        return -1;
    const struct entry *event = event_ahead_of(step, step->actor->state, step->actor->version);

    if (!event)
        return 0;
    finding_cite(&step->lane->finding, event->exchange);
    return fall_short(step, describe(step->lane->arena, event->state, event->version));
}

static int take_action(struct step *step, const char *name);

/* By itself if it settles, else by the first action that its state allows. */
static int follow_moved(struct step *step)
{
    const struct value *operation = step_section(step), *actions = value_get(operation, "actions");
    struct pursuit pursuit = pursuit_of(step, NULL, has_changed);

    FOR_MEMBERS (action, actions)
        if (own_time(step) == 0 && value_has_text(value_get(action->value, "from"), step->actor->state))
            return take_action(step, action->key->text);
    if (own_time(step) == 0)
        return fall_short(step, "a state that allows an action");
    if (!value_get(operation, "read"))
        return lane_sleep(step->lane, own_time(step));
    enum progress progress = pursue(&pursuit, own_time(step));

    return progress == PROGRESS_ARRIVED  ? 0
           : progress == PROGRESS_FAILED ? -1
                                         : fall_short(step, "another state");
}

int step_follow(struct step *step)
{
    const struct value *what = step_get(step, "follow"), *to = value_get(what, "to");

    if (value_is_text(what, "unchanged"))
        return follow_unchanged(step);
    if (value_is_text(what, "final"))
        return follow_final(step);
    if (value_is_text(what, "announced"))
        return follow_announced(step);
    if (value_is_text(what, "moved"))
        return follow_moved(step);
    if (value_is_text(what, "failed") || value_is_text(what, "succeeded"))
        return follow_long_operation(step, value_is_text(what, "failed"));
    struct pursuit pursuit = pursuit_of(step, to, to ? is_at_or_past_goal : has_new_version);
    enum progress progress = pursue(&pursuit, step->lane->target->limits.settle);

    if (progress == PROGRESS_ARRIVED || progress == PROGRESS_FAILED)
        return progress == PROGRESS_FAILED ? -1 : 0;
    /* It may have lost a race with the resource's own progress. That it should do so every time is a fault.
     */
    step->lane->finding.is_worth_another_try = to && !value_has_text(pursuit.state, step->actor->state);
    return fall_short(step, to ? json_describe(step->lane->arena, to) : "a new version");
}

static enum progress is_in_reach(const struct pursuit *pursuit, const struct entry *reading)
{
    if (lifecycle_next_action(step_section(pursuit->step), reading->state, pursuit->goals))
        return PROGRESS_ARRIVED;
    return is_in_goals(pursuit, reading);
}

static int take_action(struct step *step, const char *name)
{
    struct arena *arena = step->lane->arena;
    struct value *given = value_map(arena), *goal = value_map(arena);
    struct step inner = {.stage = step->stage, .lane = step->lane, .actor = step->actor, .given = given};

    value_set(arena, goal, "to", value_get(value_get(value_get(step_section(step), "actions"), name), "to"));
    value_set(arena, given, "call", value_string(arena, "action"));
    value_set(arena, given, "action", value_string(arena, name));
    value_set(arena, given, "gets", value_string(arena, "success"));
    value_set(arena, given, "unless_moved", &value_true);
    value_set(arena, given, "follow", goal);
    if (step_call(&inner) < 0)
        return -1;
    return value_get(step_section(step), "read") ? step_follow(&inner) : 0;
}

int step_reach(struct step *step)
{
    const struct value *operation = step_section(step), *goals = step_get(step, "reach");
    double seconds = own_time(step) > 0 ? own_time(step) : step->lane->target->limits.settle;
    enum progress progress = PROGRESS_MISSED;

    for (size_t taken = 0; taken <= value_count(value_get(operation, "actions")); taken++) {
        struct pursuit pursuit = pursuit_of(step, goals, is_in_reach);

        if ((progress = pursue(&pursuit, seconds)) != PROGRESS_ARRIVED)
            break;
        if (value_has_text(goals, step->actor->state))
            return 0;
        if (take_action(step, lifecycle_next_action(operation, step->actor->state, goals)) < 0)
            return -1;
    }
    if (progress == PROGRESS_FAILED)
        return -1;
    if (value_has_text(value_get(step->stage->the_case, "unless_at"), step->actor->state))
        return finding_skip(&step->lane->finding, "by itself the resource ends in no other final state");
    step->lane->finding.is_worth_another_try = progress == PROGRESS_MISSED;
    return fall_short(step, statuses_describe(step->lane->arena, goals));
}
