#include "kontrak/client/noise.h"

#include "kontrak/model/response.h"

#include <math.h>
#include <string.h>

enum { MOST_IN_FLIGHT = 64, FEWEST_FOR_HEAVY = 3 };

/* A run that has met none so far may still be on a system that has a little. */
static const double LEAST_SHARE = 0.01, HEAVY_SHARE = 0.1;
static const double LEAST_CHANCE = 0.0001;

/* By the number of requests in flight. */
struct noise {
    size_t responses[MOST_IN_FLIGHT + 1], errors[MOST_IN_FLIGHT + 1];
    size_t all_responses, all_errors;
    size_t faulted;        /* requests that met a fault downstream */
    size_t faulted_errors; /* the gateway's pages among them */
};

struct noise *noise_new(struct arena *arena)
{
    return ARENA_NEW(arena, struct noise);
}

static void count(struct noise *noise, size_t responses, size_t errors, size_t in_flight)
{
    size_t at = in_flight < MOST_IN_FLIGHT ? in_flight : MOST_IN_FLIGHT;

    noise->responses[at] += responses;
    noise->errors[at] += errors;
    noise->all_responses += responses;
    noise->all_errors += errors;
}

void noise_count(struct run *run, size_t errors, size_t in_flight)
{
    count(run->noise, errors, errors, in_flight);
}

/* Errors that come only under kontrak's own load are not in the background, so the quieter half decides. */
static double share_of(const struct noise *noise)
{
    size_t responses = 0, errors = 0;

    for (size_t at = 0; at <= MOST_IN_FLIGHT && 2 * responses < noise->all_responses; at++) {
        responses += noise->responses[at];
        errors += noise->errors[at];
    }
    if (responses == 0)
        return 0;
    return fmin((double)errors / (double)responses, (double)noise->all_errors / (double)noise->all_responses);
}

double noise_chance(const struct run *run, size_t errors, size_t sent)
{
    /* By the rule of three, n clean responses rule out a share of more than 3 in n. */
    double least = fmin(LEAST_SHARE, 3 / (double)(run->noise->all_responses + 1));
    double share = fmin(fmax(share_of(run->noise), least), 0.5), n = (double)sent, chance = 0;

    for (size_t hits = errors; hits <= sent; hits++) {
        double k = (double)hits;

        chance +=
            exp(lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1) + k * log(share) + (n - k) * log1p(-share));
    }
    return chance;
}

bool noise_explains(const struct run *run, size_t errors, size_t sent)
{
    return noise_chance(run, errors, sent) > LEAST_CHANCE;
}

static bool noise_was_met(const struct run *run)
{
    return run->noise->all_errors > 0;
}

bool noise_is_heavy(const struct run *run)
{
    return run->noise->all_errors >= FEWEST_FOR_HEAVY && share_of(run->noise) > HEAVY_SHARE;
}

void noise_note(struct run *run)
{
    if (noise_was_met(run))
        run_note(
            run,
            "%zu of %zu responses were background noise: a 502, 503, 504 or reset that did not come back. "
            "No check judged them.",
            run->noise->all_errors, run->noise->all_responses);
}

bool noise_leaves_no_trace(const struct outgoing *outgoing, const struct exchange *exchange)
{
    enum role role = exchange->role;

    if (exchange->is_in_race || outgoing->hangs_up || outgoing->expects_gateway_error)
        return false;
    if (outgoing->is_setup_with_key)
        return true;
    return role == ROLE_PROBE || role == ROLE_HOOK || role == ROLE_SETUP || role == ROLE_TOKEN ||
           role == ROLE_READ || strcmp(exchange->method, "GET") == 0 || strcmp(exchange->method, "HEAD") == 0;
}

/* A gateway's own page has neither the API's error code nor its request id. */
static const struct value *mark_of_target(const struct run *run)
{
    const struct value *code = value_at(run->contract, "errors.code");

    return code ? code : value_get(run->contract, "request_id");
}

static bool is_from_gateway(const struct run *run, struct exchange *exchange)
{
    return mark_of_target(run) && !response_read(exchange, mark_of_target(run));
}

static bool may_be_from_gateway(const struct run *run, struct exchange *exchange)
{
    return !mark_of_target(run) || is_from_gateway(run, exchange);
}

bool noise_may_be_cap(const struct run *run, struct exchange *exchange)
{
    return exchange_is_gateway_error(exchange) && (exchange->status == 503 || exchange->status == 0) &&
           !response_is_throttled(exchange, run->contract) && may_be_from_gateway(run, exchange);
}

bool noise_shut_out_of_race(const struct case_context *context, struct exchange *exchange)
{
    return context->noise && context->noise->is_users && exchange->is_in_race && exchange->status == 503 &&
           !exchange_json(exchange) && noise_may_be_cap(context->run, exchange);
}

/* A forgery that a gateway lost was never refused, so the case is replayed until the error goes or stays. */
static void see_taken(struct case_context *context, struct exchange *exchange)
{
    struct step_noise *step = context->noise;

    if (!step || step->takes_errors || !may_be_from_gateway(context->run, exchange))
        return;
    step->doubtful++;
    step->in_flight = exchange->in_flight;
    step->is_in_doubt = exchange->is_unwatched = true;
}

/* The step judges it. Watchers see a gateway's only once it is known to be what was provoked. */
static void see_expected(struct case_context *context, struct exchange *exchange)
{
    struct step_noise *step = context->noise;

    if (!step || step->expects_errors)
        return;
    step->is_in_doubt |= noise_was_met(context->run);
    if (is_from_gateway(context->run, exchange))
        step->was_expected = step->is_in_doubt = exchange->is_unwatched = true;
}

/* A fault takes too long to be played again for each odd error, so the run's faults are weighed together. */
static void see_faulted(struct run *run, const struct outgoing *outgoing, struct exchange *exchange,
                        bool is_error)
{
    struct noise *noise = run->noise;
    bool made_no_call = outgoing->faulted_calls && *outgoing->faulted_calls == outgoing->faulted_calls_before;

    /* The requests that kontrak holds may have filled a cap on connections. */
    if (made_no_call && noise_may_be_cap(run, exchange)) {
        exchange->is_unwatched = true;
        return;
    }
    noise->faulted++;
    if (is_error && exchange->status && is_from_gateway(run, exchange))
        exchange->is_unwatched |= noise_explains(run, ++noise->faulted_errors, noise->faulted);
}

void noise_see(struct case_context *context, const struct outgoing *outgoing, struct exchange *exchange,
               bool is_last_send)
{
    struct run *run = context->run;
    struct step_noise *step = context->noise;
    bool is_error = exchange_is_gateway_error(exchange) && !response_is_throttled(exchange, run->contract);
    bool leaves_no_trace = noise_leaves_no_trace(outgoing, exchange);

    /* In a storm they may be load that is shed, which the storm's own judges know about. */
    if (outgoing->is_storm || exchange->role == ROLE_CLEANUP) {
        exchange->is_unwatched |= is_error && is_from_gateway(run, exchange);
        return;
    }
    if (outgoing->is_sample_burst && is_error && may_be_from_gateway(run, exchange)) {
        exchange->is_unwatched = true;
        return;
    }
    if (outgoing->meets_fault && exchange->status && !is_error)
        count(run->noise, 1, 0, exchange->in_flight);
    if (outgoing->weighs_gateway_error) {
        exchange->is_unwatched |= is_error;
        return;
    }
    if (outgoing->meets_fault) {
        see_faulted(run, outgoing, exchange, is_error);
        return;
    }
    if (step && (!leaves_no_trace || outgoing->takes_any_response))
        step->sent++;
    if (!is_error) {
        count(run->noise, exchange->status ? 1 : 0, 0, exchange->in_flight);
        return;
    }
    if (step && (!leaves_no_trace || outgoing->takes_any_response))
        step->was_turned_away |= noise_may_be_cap(run, exchange);
    if (outgoing->takes_any_response) {
        see_taken(context, exchange);
        return;
    }
    if (outgoing->expects_gateway_error) {
        see_expected(context, exchange);
        return;
    }
    if (leaves_no_trace && is_last_send)
        return;
    if (!leaves_no_trace && step && step->judges_errors && !noise_shut_out_of_race(context, exchange))
        return;
    exchange->is_noise = exchange->is_unwatched = true;
    if (!step)
        return;
    step->has_met = true;
    step->is_in_doubt |=
        exchange->role == ROLE_HOOK || exchange->role == ROLE_SETUP || outgoing->is_setup_with_key;
    step->hides_winner |= exchange->is_in_race;
    if (!leaves_no_trace) {
        step->errors++;
        step->in_flight = exchange->in_flight;
    }
}
