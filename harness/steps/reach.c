/* reach: STATES (for built-in checks)
 * Brings the resource to one of the states: by actions where they lead there, else by waiting. If it does not
 * get there, `or: skip` skips the case, and `or: go-on` lets it go on. */
#include "kontrak/model/lifecycle.h"
#include "kontrak/model/response.h"
#include "kontrak/runtime/intents.h"
#include "kontrak/runtime/state_poll.h"
#include "kontrak/script/source.h"

enum fallback { FALLBACK_FAIL, FALLBACK_SKIP, FALLBACK_GO_ON };

struct reach_step {
    struct step step;
    const struct value *goals;
    enum fallback fallback;
};

static const struct step_key keys[] = {{"reach", "state_or_states", NULL}, {"or", "word", NULL}, {0}};

static void parse(struct step *step, struct step_source *source)
{
    static const char *const fallbacks[] = {"fail", "skip", "go-on", NULL};
    struct reach_step *reach = (struct reach_step *)step;

    reach->goals = source->argument;
    reach->fallback = (enum fallback)step_take_choice(source, "or", fallbacks, FALLBACK_FAIL);
}

static void add_traits(struct traits *traits, const struct step *step)
{
    traits_poll(traits, value_get(step->intent->subject.section, "read"), 1);
    traits_actions(traits, step->intent->subject.section);
}

static enum progress is_in_reach(const struct state_poll *poll, const struct move *reading)
{
    if (value_has_text(poll->goals, reading->state) ||
        lifecycle_next_action(poll->operation, reading->state, poll->goals))
        return PROGRESS_ARRIVED;
    if (!lifecycle_declares(poll->operation, reading->state))
        return PROGRESS_WAITING;
    if (lifecycle_moves_on(poll->run->context.run->contract, poll->operation, reading->state) &&
        lifecycle_leads_to(poll->operation, reading->state, poll->goals))
        return PROGRESS_WAITING;
    return PROGRESS_MISSED;
}

static int run_reach(struct case_run *run, const struct step *step)
{
    const struct reach_step *reach = (const struct reach_step *)step;
    const struct value *operation = step->intent->subject.section, *actions = value_get(operation, "actions");
    enum progress progress = PROGRESS_MISSED;
    struct actor *actor;

    if (intent_set_up(&actor, run, step->intent) < 0)
        return -1;
    if (resource_needs_no_read(run, actor) && value_has_text(reach->goals, actor->state))
        return 0;

    double seconds =
        resource_own_time(actor) > 0 ? resource_own_time(actor) : run->context.run->limits.settle;

    for (size_t taken = 0; taken <= value_count(actions); taken++) {
        struct state_poll poll = state_poll_of(run, actor, reach->goals, is_in_reach);

        if ((progress = state_poll_run(&poll, seconds)) != PROGRESS_ARRIVED)
            break;
        if (value_has_text(reach->goals, actor->state))
            return 0;
        if (resource_take_action(
                run, actor,
                value_get(actions, lifecycle_next_action(operation, actor->state, reach->goals))) < 0)
            return -1;
    }
    if (progress == PROGRESS_FAILED)
        return -1;
    if (reach->fallback == FALLBACK_GO_ON)
        return 0;
    if (reach->fallback == FALLBACK_SKIP)
        return finding_skip(&run->context.finding, "the resource does not get to that state");
    run->context.finding.is_worth_another_try = !lifecycle_leads_to(operation, actor->state, reach->goals);
    return resource_fall_short(run, actor, statuses_describe(run->context.arena, reach->goals));
}

const struct step_kind reach_kind = {.keys = keys,
                                     .size = sizeof(struct reach_step),
                                     .activity = "waiting for a change of state",
                                     .parse = parse,
                                     .traits = add_traits,
                                     .run = run_reach};
