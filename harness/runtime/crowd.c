#include "kontrak/runtime/crowd.h"

#include "kontrak/client/disguise.h"
#include "kontrak/client/noise.h"
#include "kontrak/client/send.h"
#include "kontrak/model/response.h"
#include "kontrak/runtime/fan_out.h"
#include "kontrak/runtime/intents.h"
#include "kontrak/runtime/operation.h"

enum { SETUPS_AT_ONCE = 8, SENDS_OF_A_LONE_REQUEST = 4 };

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

static struct actor *aim_next(struct outgoing *outgoing, struct crowd *crowd, struct case_context *context)
{
    struct actor *actor = crowd->actors[crowd->sent++];
    struct value *overrides;

    operation_aim(outgoing, &overrides, context, actor, route_of_request(crowd->plan->subject.section));
    outgoing->label = crowd->label;
    outgoing->is_raw = outgoing->is_storm = outgoing->takes_drop = true;
    if (crowd->disguise)
        disguise_apply(outgoing, crowd->disguise);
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

/* A storm meets the run's noise like any traffic. More than that is the storm's doing, and is judged. */
static int weigh_errors(struct crowd *crowd)
{
    struct case_context *context = &crowd->run->context;
    size_t count = crowd->set_aside_count;

    if (count == 0 || are_errors_noise(crowd))
        return 0;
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
    if (crowd->sent == crowd->count || (crowd->refused && crowd->stops_at_refusal))
        return 1;

    struct attempt attempt = {.actor = aim_next(&outgoing, crowd, context)};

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
    return fan_out(&crowd->run->context, count, width, send_next, crowd) < 0 ? -1 : weigh_errors(crowd);
}

int crowd_race(struct crowd *crowd, size_t count)
{
    struct case_context *context = &crowd->run->context;
    struct outgoing *outgoings = ARENA_ARRAY(context->arena, struct outgoing, count);
    struct actor **actors = crowd->actors + crowd->sent;
    struct exchange **exchanges;
    size_t responses;

    for (size_t i = 0; i < count; i++) {
        aim_next(&outgoings[i], crowd, context);
        /* A limiter acts on the headers. */
        outgoings[i].is_held_whole = true;
    }
    if (client_race(&exchanges, &responses, context, outgoings, count) < 0)
        return -1;
    for (size_t i = 0; i < responses; i++)
        receive(crowd,
                &(struct attempt){.actor = actors[exchanges[i]->place_in_race], .exchange = exchanges[i]});
    return weigh_errors(crowd);
}

static int send_in_turn(struct case_context *context, size_t index, void *argument)
{
    struct crowd **crowds = argument;

    return send_next(context, index, crowds[index % 2]);
}

int crowd_interleave(struct crowd *first, struct crowd *second)
{
    struct crowd *crowds[] = {first, second};

    return fan_out(&first->run->context, 2 * first->count, 2 * first->count, send_in_turn, (void *)crowds);
}
