/* storm: fresh intents, as fast as they go, after an idle window.
 *   full            four times the limit
 *   until-refused   until one whose effects can be counted is refused; that one is then the intent `refused`
 * With `beside`, that identity then sends half the limit, labelled "beside", and the first identity a few
 * more, labelled "after", to show that it was refused all the while. */
#include "step.h"

#include "kontrak/base/clock.h"
#include "kontrak/client/send.h"
#include "kontrak/model/response.h"

enum { MAX_WIDTH = 32, SETUPS_AT_ONCE = 8 };

struct crowd {
    struct step *step;
    const char *tenant, *label;
    bool has_baselines, stops_at_refusal;
    struct actor **actors, *refused;
    size_t count;
    struct crowd *relief; /* takes over once a request is refused */
    size_t relieved;
};

static int prepare_one(struct case_context *context, size_t index, void *argument)
{
    struct crowd *crowd = argument;

    if (actor_new(&crowd->actors[index], crowd->step->stage, context, crowd->tenant) < 0)
        return -1;
    return crowd->has_baselines ? probe_take_baseline(crowd->step->stage, context, crowd->actors[index]) : 0;
}

static int prepare(struct crowd *crowd)
{
    if (client_afford(crowd->step->context, crowd->count) < 0)
        return -1;
    crowd->actors = ARENA_ARRAY(crowd->step->context->arena, struct actor *, crowd->count);
    return fan_out(crowd->step->context, crowd->count, SETUPS_AT_ONCE, prepare_one, crowd);
}

static int send_one(struct case_context *context, size_t index, void *argument)
{
    struct crowd *crowd = argument;

    if (crowd->refused && crowd->relief)
        return crowd->relieved < crowd->relief->count ? send_one(context, crowd->relieved++, crowd->relief)
                                                      : 1;
    if (crowd->refused && crowd->stops_at_refusal)
        return 1;
    struct actor *actor = crowd->actors[index];
    struct outgoing outgoing = call_plain(actor);
    struct attempt attempt = {.actor = actor};

    outgoing.label = crowd->label;
    outgoing.is_raw = outgoing.is_storm = true;
    if (client_send(&attempt.exchange, context, &outgoing) < 0)
        return -1;
    recording_add(&crowd->step->stage->recording, call_absorb(crowd->step->stage, actor, &attempt));
    if (!crowd->refused && response_is_throttled(attempt.exchange, context->run->contract))
        crowd->refused = actor;
    exchange_release(attempt.exchange);
    return 0;
}

static int unleash(struct crowd *crowd, size_t width)
{
    return fan_out(crowd->step->context, crowd->count, width < MAX_WIDTH ? width : MAX_WIDTH, send_one,
                   crowd);
}

static int idle(struct step *step)
{
    const struct run *run = step->context->run;
    double window = value_seconds(value_at(run->contract, "rate_limit.window"));
    double quiet_for = run->last_response_at > 0 ? clock_monotonic() - run->last_response_at : 0;

    *step->stage->activity = "waiting for an idle window";
    int rc = case_sleep(step->context, window - quiet_for);

    *step->stage->activity = "storming";
    return rc < 0 ? -1 : case_sleep(step->context, 0.02);
}

static int storm_until_refused(struct step *step, struct crowd crowd, size_t limit)
{
    const char *other = step_text(step, "beside");
    size_t half = other ? (limit > 1 ? limit / 2 : 1) : 0;
    struct crowd candidates = {step, .label = "storm", .has_baselines = true, .stops_at_refusal = true,
                               .count = STORM_CANDIDATES};
    struct crowd beside = {step, other, "beside", .count = half};
    struct crowd after = {step, .label = "after", .stops_at_refusal = true, .count = half};

    crowd.relief = &candidates;
    if (prepare(&crowd) < 0 || prepare(&candidates) < 0 || prepare(&beside) < 0 || prepare(&after) < 0 ||
        idle(step) < 0 || unleash(&crowd, limit) < 0)
        return -1;
    if (!crowd.refused)
        return finding_unsure(&step->context->finding, "a storm of %zu requests was never throttled",
                              crowd.count);
    if (!candidates.refused && crowd.relieved < candidates.count &&
        send_one(step->context, crowd.relieved, &candidates) < 0)
        return -1;
    if (unleash(&beside, half) < 0 || unleash(&after, half) < 0)
        return -1;
    if (!candidates.refused || (other && !after.refused)) {
        step->context->finding.is_worth_another_try = true;
        return finding_unsure(&step->context->finding, "the target did not go on refusing for long enough");
    }
    actor_rename(step->stage, candidates.refused, "refused");
    return 0;
}

int step_storm(struct step *step)
{
    size_t limit = value_size(value_at(step->context->run->contract, "rate_limit.limit"));
    struct crowd crowd = {step, .label = "storm", .count = STORM_FACTOR * limit};

    if (value_is_text(step_get(step, "storm"), "until-refused"))
        return storm_until_refused(step, crowd, limit);
    return prepare(&crowd) < 0 || idle(step) < 0 ? -1 : unleash(&crowd, crowd.count);
}
