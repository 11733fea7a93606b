/* race: [STEP...]
 * Releases different `send`, `call` and `deliver` steps at one instant, once all have had their set-up. Each
 * may have `repeat` and an `expect` of its own. The race's `expect` is for the copies of them all. */
#include "kontrak/runtime/intents.h"
#include "kontrak/runtime/sending.h"

struct race_step {
    struct step step;
    struct request_step **members;
    size_t count;
    struct expectation expect;
};

static const struct step_key keys[] = {
    {"race", "steps", "Releases send, call and deliver steps at one instant."},
    {"expect", "expect", "What the responses of all of them must be like."},
    {0},
};

static void parse(struct step *step, struct step_source *source)
{
    struct race_step *race = (struct race_step *)step;
    double copies = 0;
    bool awaits_response = false;

    for (size_t i = 0; i < source->argument->count; i++) {
        struct request_step *member =
            (struct request_step *)step_compile_member(source, source->argument->items[i], i);

        if (!member)
            return;
        copies += request_step_copies(member, source->contract);
        awaits_response |= !member->hangup.is_given;
        step->asserts |= member->step.asserts;
        step->needs_id |= member->step.needs_id && member->step.intent == source->intent;
        ARENA_PUSH(source->arena, race->members, race->count, member);
    }
    if (copies < 2)
        step_refuse(source, "race", "needs two requests or more");
    if (!awaits_response && step_has(source, "expect"))
        step_refuse(source, "expect", "has no response to judge, since every member hangs up");
    race->expect = expectation_parse(source);
    step->has_members = true;
    step->asserts |= race->expect.is_given;
    step->can_fail_check = step->asserts;
    for (size_t i = 0; i < race->count; i++)
        request_step_meet_throttling(race->members[i], &race->expect, copies, source);
}

static void add_traits(struct traits *traits, const struct step *step)
{
    const struct race_step *race = (const struct race_step *)step;

    traits->runs_alone |= race->expect.names_throttling;
    for (size_t i = 0; i < race->count; i++)
        race->members[i]->step.kind->traits(traits, &race->members[i]->step);
}

static int run_race(struct case_run *run, const struct step *step)
{
    const struct race_step *race = (const struct race_step *)step;
    struct sending *sendings = ARENA_ARRAY(run->context.arena, struct sending, race->count);

    for (size_t i = 0; i < race->count; i++)
        if (sending_begin(&sendings[i], run, race->members[i]) < 0)
            return -1;

    const struct actor *actor = run->actors[step->intent->number];

    if (!actor)
        actor = sendings->actor;
    return sendings_race(sendings, race->count, &race->expect,
                         actor_step_scope(run, actor, &actor->intent->scope));
}

const struct step_kind race_kind = {.keys = keys,
                                    .size = sizeof(struct race_step),
                                    .activity = "racing",
                                    .parse = parse,
                                    .traits = add_traits,
                                    .run = run_race};
