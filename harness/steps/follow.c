/* follow: polls `read` for a `final` state, a `new-version`, the state `{to: STATE}`, or to see the resource
 * `unchanged`, or until a long operation has `failed` or `succeeded`, or until it has `moved` or is as
 * `announced`. */
#include "pursuit.h"

#include "kontrak/base/clock.h"
#include "kontrak/data/json.h"
#include "kontrak/model/lifecycle.h"
#include "kontrak/model/response.h"

#include <math.h>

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
    return pursuit_is_in_goals(pursuit, reading);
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

static int follow_unchanged(struct step *step)
{
    const char *before = pursuit_describe(step->context->arena, step->actor->state, step->actor->version);
    bool has_moved;

    if (hook_run(step, "drain") < 0 || step->stage->host->witness(step->stage) < 0 ||
        follow_has_moved(&has_moved, step, step->context->run->limits.quiet) < 0)
        return -1;
    return has_moved ? pursuit_fall_short(step, before) : 0;
}

static int follow_final(struct step *step)
{
    struct pursuit pursuit =
        pursuit_of(step, value_at(step_section(step), "lifecycle.final"), pursuit_is_in_goals);
    double seconds =
        pursuit_own_time(step) > 0 ? pursuit_own_time(step) : fmax(step->context->run->limits.quiet, 1);
    enum progress progress = pursue(&pursuit, seconds);

    if (progress == PROGRESS_WAITING)
        return pursuit_fall_short(step, arena_printf(step->context->arena, "a final state within %s",
                                                     duration_text(step->context->arena, seconds)));
    return progress == PROGRESS_FAILED ? -1 : 0;
}

/* With no way to see the end of the operation, it is given all of its time. */
static int follow_long_operation(struct step *step, bool should_fail)
{
    const struct value *operation = step_section(step), *failed = value_at(operation, "rollback.failed");
    struct value *succeeded = value_list(step->context->arena);
    double seconds = pursuit_own_time(step) > 0 ? pursuit_own_time(step) : step->context->run->limits.settle;

    FOR_ITEMS (state, value_at(operation, "lifecycle.final"))
        if (!value_has_text(failed, state))
            value_append(step->context->arena, succeeded, state);
    struct pursuit pursuit = pursuit_of(step, should_fail ? failed : succeeded, pursuit_is_in_goals);

    if (!value_get(operation, "read") || value_count(pursuit.goals) == 0)
        return case_sleep(step->context, seconds);
    enum progress progress = pursue(&pursuit, seconds);

    if (progress == PROGRESS_ARRIVED || progress == PROGRESS_FAILED)
        return progress == PROGRESS_FAILED ? -1 : 0;
    return pursuit_fall_short(step, statuses_describe(step->context->arena, pursuit.goals));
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

    if (pursue(&pursuit, step->context->run->limits.settle) == PROGRESS_FAILED)
        return -1;
    const struct entry *event = event_ahead_of(step, step->actor->state, step->actor->version);

    if (!event)
        return 0;
    finding_cite(&step->context->finding, event->exchange);
    return pursuit_fall_short(step, pursuit_describe(step->context->arena, event->state, event->version));
}

/* By itself if it settles, else by the first action that its state allows. */
static int follow_moved(struct step *step)
{
    const struct value *operation = step_section(step), *actions = value_get(operation, "actions");
    struct pursuit pursuit = pursuit_of(step, NULL, has_changed);

    FOR_MEMBERS (action, actions)
        if (pursuit_own_time(step) == 0 &&
            value_has_text(value_get(action->value, "from"), step->actor->state))
            return reach_take_action(step, action->key->text);
    if (pursuit_own_time(step) == 0)
        return pursuit_fall_short(step, "a state that allows an action");
    if (!value_get(operation, "read"))
        return case_sleep(step->context, pursuit_own_time(step));
    enum progress progress = pursue(&pursuit, pursuit_own_time(step));

    return progress == PROGRESS_ARRIVED  ? 0
           : progress == PROGRESS_FAILED ? -1
                                         : pursuit_fall_short(step, "another state");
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
    enum progress progress = pursue(&pursuit, step->context->run->limits.settle);

    if (progress == PROGRESS_ARRIVED || progress == PROGRESS_FAILED)
        return progress == PROGRESS_FAILED ? -1 : 0;
    /* It may have lost a race with the resource's own progress. That it should do so every time is a fault.
     */
    step->context->finding.is_worth_another_try = to && !value_has_text(pursuit.state, step->actor->state);
    return pursuit_fall_short(step, to ? json_describe(step->context->arena, to) : "a new version");
}
