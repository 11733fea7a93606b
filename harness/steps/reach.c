/* reach: brings the resource to one of some states, by actions where they lead there, else by waiting. */
#include "pursuit.h"

#include "kontrak/model/lifecycle.h"
#include "kontrak/model/response.h"

static enum progress is_in_reach(const struct pursuit *pursuit, const struct entry *reading)
{
    if (lifecycle_next_action(step_section(pursuit->step), reading->state, pursuit->goals))
        return PROGRESS_ARRIVED;
    return pursuit_is_in_goals(pursuit, reading);
}

int reach_take_action(struct step *step, const char *name)
{
    struct arena *arena = step->context->arena;
    struct value *given = value_map(arena), *goal = value_map(arena);
    struct step inner = {
        .stage = step->stage, .context = step->context, .actor = step->actor, .given = given};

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
    double seconds = pursuit_own_time(step) > 0 ? pursuit_own_time(step) : step->context->run->limits.settle;
    enum progress progress = PROGRESS_MISSED;

    for (size_t taken = 0; taken <= value_count(value_get(operation, "actions")); taken++) {
        struct pursuit pursuit = pursuit_of(step, goals, is_in_reach);

        if ((progress = pursue(&pursuit, seconds)) != PROGRESS_ARRIVED)
            break;
        if (value_has_text(goals, step->actor->state))
            return 0;
        if (reach_take_action(step, lifecycle_next_action(operation, step->actor->state, goals)) < 0)
            return -1;
    }
    if (progress == PROGRESS_FAILED)
        return -1;
    if (value_has_text(value_get(step->stage->the_case, "unless_at"), step->actor->state))
        return finding_skip(&step->context->finding, "by itself the resource ends in no other final state");
    step->context->finding.is_worth_another_try = progress == PROGRESS_MISSED;
    return pursuit_fall_short(step, statuses_describe(step->context->arena, goals));
}
