/* stub: DEPENDENCY.ROUTE
 * Gives the intent's next calls on that route the responses in `respond`. The last one repeats, until a later
 * stub replaces it or the case ends. */
#include "kontrak/mock/account.h"
#include "kontrak/runtime/intents.h"
#include "kontrak/script/dependency.h"

struct stub_step {
    struct step step;
    const char *route;
    struct mock_responses responses;
};

static const struct step_key keys[] = {
    {"stub", "route_name", "Scripts a dependency's route, as DEPENDENCY.ROUTE, for the intent."},
    {"respond", "stub_responses",
     "The responses to its next calls: ok, a status, drop, lost, stall or {delay: DURATION}."},
    {0},
};

static void parse(struct step *step, struct step_source *source)
{
    struct stub_step *stub = (struct stub_step *)step;
    const struct value *responses = step_take(source, "respond");
    struct error err = {0};

    stub->route = step_find_route(source, source->argument);
    source->intent->needs_company = source->argument;
    if (!responses)
        step_refuse(source, "stub", "needs respond, such as [503, ok]");
    else if (mock_responses_parse(&stub->responses, source->arena, responses, MOCK_ANY, &err) < 0)
        step_refuse_at(source, err.place, "%s", err.cause);
}

static void add_traits(struct traits *traits, const struct step *step)
{
    (void)step;
    traits->meets_dependencies = true;
}

/* The set-up goes first, or its calls might take the responses that are meant for the request's. */
static int run_stub(struct case_run *run, const struct step *step)
{
    const struct stub_step *stub = (const struct stub_step *)step;
    struct actor *actor;

    if (intent_set_up(&actor, run, step->intent) < 0)
        return -1;

    const struct stand_in *route = stand_in_named(run->context.run->dependencies, stub->route);

    actor_mark_calls(actor);
    account_stub(actor->account, route, stub->responses);
    return 0;
}

const struct step_kind stub_kind = {.keys = keys,
                                    .size = sizeof(struct stub_step),
                                    .activity = "scripting a dependency",
                                    .parse = parse,
                                    .traits = add_traits,
                                    .run = run_stub};
