#include "kontrak/runtime/crowd.h"

#include "kontrak/client/disguise.h"
#include "kontrak/client/noise.h"
#include "kontrak/client/send.h"
#include "kontrak/model/response.h"
#include "kontrak/runtime/fan_out.h"
#include "kontrak/runtime/intents.h"
#include "kontrak/runtime/operation.h"

#include <math.h>

enum { SETUPS_AT_ONCE = 8, SENDS_OF_A_LONE_REQUEST = 4 };
enum { LONE_TRIALS = 3, NARROWEST = 2, WIDEST_SECOND_GUESS = 8 };

static const double SUSPECT_CHANCE = 0.02;

static int prepare_one(struct case_context *context, size_t index, void *argument)
{
    struct crowd *crowd = argument;

    return intent_make_another(&crowd->actors[index], crowd->run, context, crowd->plan, crowd->has_baselines);
}

int crowd_prepare(struct crowd *crowd)
{
    struct case_context *context = &crowd->run->context;

    if (client_afford(context, crowd->count) < 0)
        return -1;
    crowd->actors = ARENA_ARRAY(context->arena, struct actor *, crowd->count);
    return fan_out(context, crowd->count, SETUPS_AT_ONCE, prepare_one, crowd);
}

static void aim(struct outgoing *outgoing, const struct crowd *crowd, const struct actor *actor)
{
    *outgoing = operation_outgoing(actor);
    outgoing->label = crowd->label;
    outgoing->is_raw = outgoing->is_storm = outgoing->takes_drop = true;
    if (crowd->disguise)
        disguise_apply(outgoing, crowd->disguise);
}

static struct actor *aim_next(struct outgoing *outgoing, struct crowd *crowd)
{
    struct actor *actor = crowd->actors[crowd->sent++];

    aim(outgoing, crowd, actor);
    return actor;
}

static void absorb(struct crowd *crowd, const struct attempt *attempt)
{
    history_add(&crowd->run->history, actor_absorb(crowd->run, attempt));
    if (!crowd->refused && response_is_throttled(attempt->exchange, crowd->run->context.run->contract))
        crowd->refused = attempt->actor;
}

static bool is_gateway_error(const struct crowd *crowd, struct exchange *exchange)
{
    return exchange_is_gateway_error(exchange) &&
           !response_is_throttled(exchange, crowd->run->context.run->contract);
}

static void receive(struct crowd *crowd, const struct attempt *attempt)
{
    struct arena *arena = crowd->run->context.arena;

    if (!is_gateway_error(crowd, attempt->exchange)) {
        absorb(crowd, attempt);
        return;
    }
    exchange_hold(attempt->exchange, arena);
    ARENA_PUSH(arena, crowd->set_aside, crowd->set_aside_count, *attempt);
}

bool crowd_is_suspect(const struct crowd *crowd)
{
    return crowd->set_aside_count > 0 &&
           noise_chance(crowd->run->context.run, crowd->set_aside_count, crowd->sent) < SUSPECT_CHANCE;
}

static bool are_errors_noise(const struct crowd *crowd)
{
    const struct run *run = crowd->run->context.run;
    const struct crowd *suspect = crowd->suspect;
    size_t errors = crowd->set_aside_count;

    if (errors == crowd->sent || !noise_explains(run, errors, crowd->sent))
        return false;
    return !suspect || !crowd_is_suspect(crowd) ||
           noise_explains(run, errors + suspect->set_aside_count, crowd->sent + suspect->sent);
}

size_t crowd_width(const struct crowd *crowd, size_t width)
{
    size_t cap = crowd->run->common->storm_cap;

    return cap > 0 && cap < width ? cap : width;
}

/* A cap lets a lone request through. A limiter that refuses with a 503 does not. */
static bool gets_through_alone(const struct crowd *crowd)
{
    struct case_context *context = &crowd->run->context;
    size_t turned_away = 0;

    for (size_t i = 0; i < LONE_TRIALS; i++) {
        struct outgoing outgoing;
        struct exchange *exchange;

        aim(&outgoing, crowd, crowd->set_aside[i % crowd->set_aside_count].actor);
        if (client_send(&exchange, context, &outgoing) < 0)
            return false;
        turned_away += is_gateway_error(crowd, exchange);
        exchange_release(exchange);
    }
    return 2 * turned_away < LONE_TRIALS;
}

static bool has_met_cap(const struct crowd *crowd, size_t width)
{
    const struct run *run = crowd->run->context.run;
    size_t others = 0;

    for (size_t i = 0; i < crowd->set_aside_count; i++)
        others += !noise_may_be_cap(run, crowd->set_aside[i].exchange);
    return width > NARROWEST && others < crowd->set_aside_count && noise_explains(run, others, crowd->sent) &&
           gets_through_alone(crowd);
}

/* What the limiter never saw says nothing about it, so the case is played again below the cap. */
static int give_way_to_cap(const struct crowd *crowd, size_t width)
{
    struct case_context *context = &crowd->run->context;
    size_t *cap = &crowd->run->common->storm_cap;
    double got_through = fmin((double)(crowd->sent - crowd->set_aside_count), (double)width);
    double guess = *cap == 0 ? got_through / 2 : fmin((double)width / 4, WIDEST_SECOND_GUESS);

    if (*cap == 0)
        run_note(context->run, "The target turned away part of a storm, as a cap on connections does. "
                               "Storms were sent again on fewer connections.");
    *cap = (size_t)fmax(guess, NARROWEST);
    finding_cite(&context->finding, crowd->set_aside->exchange);
    context->finding.is_worth_another_try = true;
    return finding_unsure(&context->finding, "the target turned away part of a storm on %zu connections",
                          width);
}

/* A storm meets the run's noise like any traffic. More than that is the storm's doing, and is judged. */
static int weigh_errors(struct crowd *crowd, size_t width)
{
    struct case_context *context = &crowd->run->context;
    size_t count = crowd->set_aside_count;

    if (count == 0 || are_errors_noise(crowd))
        return 0;
    if (has_met_cap(crowd, width))
        return give_way_to_cap(crowd, width);
    crowd->set_aside_count = 0;
    for (const struct attempt *attempt = crowd->set_aside; attempt < crowd->set_aside + count; attempt++) {
        if (attempt->exchange->status == 0) {
            finding_cite(&context->finding, attempt->exchange);
            return finding_unsure(&context->finding, "a request of the storm got no response: %s",
                                  attempt->exchange->failure);
        }
    }
    for (size_t i = 0; i < count; i++)
        absorb(crowd, &crowd->set_aside[i]);
    return 0;
}

static int send_next(struct case_context *context, size_t index, void *argument)
{
    struct crowd *crowd = argument;
    struct outgoing outgoing;

    if (crowd->refused && crowd->relief)
        return send_next(context, index, crowd->relief);
    if (crowd->partner && crowd->partner->sent < crowd->sent)
        return send_next(context, index, crowd->partner);
    if (crowd->sent == crowd->count || (crowd->refused && crowd->stops_at_refusal))
        return 1;

    struct attempt attempt = {.actor = aim_next(&outgoing, crowd)};

    for (size_t sends = 1;; sends++) {
        if (client_send(&attempt.exchange, context, &outgoing) < 0)
            return -1;
        /* No other request can stand for a lone one. */
        if (crowd->count > 1 || sends == SENDS_OF_A_LONE_REQUEST ||
            !is_gateway_error(crowd, attempt.exchange))
            break;
        exchange_release(attempt.exchange);
    }
    receive(crowd, &attempt);
    exchange_release(attempt.exchange);
    return 0;
}

int crowd_send(struct crowd *crowd, size_t count, size_t width)
{
    width = crowd_width(crowd, width);
    if (fan_out(&crowd->run->context, count, width, send_next, crowd) < 0)
        return -1;
    return weigh_errors(crowd, width);
}

int crowd_race(struct crowd *crowd, size_t count)
{
    struct case_context *context = &crowd->run->context;
    struct outgoing *outgoings = ARENA_ARRAY(context->arena, struct outgoing, count);
    struct actor **actors = crowd->actors + crowd->sent;
    struct exchange **exchanges;
    size_t responses;
    double stalled = tasks_stalled();

    for (size_t i = 0; i < count; i++) {
        aim_next(&outgoings[i], crowd);
        /* A limiter acts on the headers. */
        outgoings[i].is_held_whole = true;
    }
    if (client_race(&exchanges, &responses, context, outgoings, count) < 0)
        return -1;
    for (size_t i = 0; i < responses; i++)
        receive(crowd,
                &(struct attempt){.actor = actors[exchanges[i]->place_in_race], .exchange = exchanges[i]});
    /* A race's requests are made before the first leaves, and its responses read after the last has come. */
    crowd->run->harmless_stall += tasks_stalled() - stalled;
    return weigh_errors(crowd, count);
}
