/* survey: true (for built-in checks)
 * Sends the subject's plain request, or its events, and finds out whether the calls that its probes count
 * hold anything that tells their intent beforehand. A route whose calls do not becomes anonymous. */
#include "kontrak/client/noise.h"
#include "kontrak/mock/account.h"
#include "kontrak/runtime/caller.h"
#include "kontrak/runtime/hooks.h"
#include "kontrak/script/dependency.h"

struct survey_step {
    struct step step;
    bool is_of_receiver;
};

static const struct step_key keys[] = {{"survey", "boolean", NULL}, {0}};

static void parse(struct step *step, struct step_source *source)
{
    ((struct survey_step *)step)->is_of_receiver = step_bind_caller(source);
}

static void add_traits(struct traits *traits, const struct step *step)
{
    traits_caller(traits, step->intent, ((const struct survey_step *)step)->is_of_receiver, 1);
    traits_poll(traits, value_at(traits->contract->root, "hooks.drain"), 1);
}

static int run_survey(struct case_run *run, const struct step *step)
{
    struct case_context *context = &run->context;
    struct dependencies *dependencies = context->run->dependencies;
    struct caller caller;
    struct reply reply;

    if (caller_begin(&caller, run, step->intent, ((const struct survey_step *)step)->is_of_receiver) < 0)
        return -1;

    /* It does not learn the id that the response gives, since a call may come before that. */
    struct account *beforehand = account_open(dependencies, context->arena);

    actor_mark_calls(caller.actor);
    FOR_ITEMS (mark, caller.actor->account->marks)
        account_mark(beforehand, mark);
    if (caller_send(&reply, &caller, context, &caller.outgoing) < 0)
        return -1;
    context->noise->is_cut_short |= exchange_is_gateway_error(reply.exchange);
    if (!reply.is_admitted || hook_drain(context, caller.actor->intent) < 0)
        return -1;

    struct polling polling = polling_start(context, context->run->limits.settle);

    FOR_PROBES (probe, caller.probes) {
        struct stand_in *route = probe->dependency ? stand_in_named(dependencies, probe->dependency) : NULL;

        while (route && !account_has_called(caller.actor->account, route) && polling_goes_on(&polling))
            continue;
        if (route && !account_has_called(beforehand, route))
            route->is_anonymous |= route_was_called(dependencies, route, 0);
    }
    return 0;
}

const struct step_kind survey_kind = {.keys = keys,
                                      .size = sizeof(struct survey_step),
                                      .activity = "finding out what the target calls",
                                      .parse = parse,
                                      .traits = add_traits,
                                      .run = run_survey};
