#include "kontrak/runtime/burst.h"

#include "kontrak/client/send.h"
#include "kontrak/runtime/events.h"
#include "kontrak/runtime/intents.h"
#include "kontrak/runtime/operation.h"
#include "kontrak/runtime/repeats.h"

static int aim(struct outgoing *out, struct case_run *run, const struct intent_plan *plan, enum role role)
{
    struct actor *actor;

    if (intent_make_another(&actor, run, &run->context, plan, false) < 0)
        return -1;
    if (role != ROLE_WEBHOOK) {
        *out = operation_outgoing(actor);
        return 0;
    }

    struct delivery *delivery = ARENA_NEW(run->context.arena, struct delivery);

    if (events_make_resource(run, actor) < 0)
        return -1;
    delivery->webhook = event_of(run, actor, 0)->webhook;
    *out = delivery_outgoing(delivery);
    return 0;
}

/* Returns how many met a gateway error. */
static size_t send_burst(const struct case_run *asker, const struct intent_plan *plan, enum role role,
                         size_t count)
{
    struct case_run run = case_run_aside(asker);
    struct outgoing *outgoings = ARENA_ARRAY(run.context.arena, struct outgoing, count);
    struct exchange **exchanges;
    size_t aimed = 0, responses = 0, errors = 0;

    while (aimed < count && aim(&outgoings[aimed], &run, plan, role) == 0)
        aimed++;
    if (aimed == count)
        client_race(&exchanges, &responses, &run.context, outgoings, count);
    for (size_t i = 0; i < responses; i++)
        errors += exchanges[i]->is_noise;
    arena_free(run.context.arena);
    return errors;
}

/* A counter would take the burst's effects for the case's own. */
static bool can_send_burst(const struct intent_plan *plan, enum role role)
{
    FOR_PROBES (probe, role == ROLE_WEBHOOK ? plan->event_effects : plan->effects)
        if (probe->is_shared)
            return false;
    return role == ROLE_WEBHOOK || value_get(plan->subject.section, "request");
}

static bool is_turned_away_too(struct case_run *run, const struct actor *actor, enum role role, size_t errors,
                               size_t count)
{
    /* So few could be noise in one burst. */
    size_t bursts = errors <= 2 ? 2 : 1;

    for (size_t i = 0; i < bursts; i++)
        if (2 * send_burst(run, actor->plan, role, count) < errors)
            return false;
    return true;
}

bool burst_rule_out_load(struct case_run *run, const struct actor *actor, enum role role, size_t errors,
                         size_t count)
{
    struct run *whole = run->context.run;
    struct common_ground *common = run->common;
    bool may_be_noise = noise_explains(whole, errors, count);

    if (count <= 2 || !run->context.noise || (may_be_noise && !repeats_are_nearly_over(run)))
        return false;
    common->bursts.capacity = 1;
    semaphore_acquire(&common->bursts);

    bool is_known = common->refused_burst > 0 && count >= common->refused_burst;

    if (!is_known && can_send_burst(actor->plan, role) &&
        is_turned_away_too(run, actor, role, errors, count)) {
        is_known = true;
        common->refused_burst = count;
        client_limit_races(whole, count - errors);
        run_note(whole,
                 "The target turned away part of a burst of %zu requests, whatever their keys. Races were "
                 "judged by the copies that got through.",
                 count);
    }
    semaphore_release(&common->bursts);
    if (is_known)
        run->context.noise->errors -= errors;
    return is_known;
}
