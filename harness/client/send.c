#include "kontrak/client/send.h"

#include "admission.h"
#include "flow.h"
#include "kontrak/base/clock.h"
#include "kontrak/client/cleanup.h"
#include "kontrak/client/identity.h"
#include "kontrak/client/noise.h"
#include "kontrak/model/memory_budget.h"
#include "kontrak/model/response.h"
#include "learning.h"
#include "renewal.h"

#include <math.h>

enum { LARGE_REQUEST_BYTES = 64 << 10, MAX_RESENDS = 6, RESENDS_BEFORE_GOING_ALONE = 3 };

int client_afford(struct case_context *context, size_t count)
{
    const struct run *run = context->run;

    if (run->sent + run->reserved + count <= run->limits.max_requests)
        return 0;
    return finding_unsure(
        &context->finding,
        "the run's budget of %zu requests (limits.max_requests) ran out; it needs about %zu",
        run->limits.max_requests,
        (size_t)fmax((double)run->limits.planned_requests, (double)(run->sent + run->reserved + count)));
}

/* The next replica in turn, for `outgoing.replica`. */
static size_t client_next_replica(struct run *run)
{
    return run->replica_count > 0 ? 1 + run->next_replica++ % run->replica_count : 0;
}

static size_t cleanups_owed(const struct outgoing *outgoing)
{
    return outgoing->role == ROLE_REQUEST && value_get(outgoing->intent->subject.section, "cleanup") ? 1 : 0;
}

static int compose(struct exchange **out, struct case_context *context, const struct outgoing *outgoing)
{
    struct exchange *exchange = *out = exchange_new(outgoing->role);
    struct outgoing spread = *outgoing;

    if (outgoing->is_storm && outgoing->replica == 0)
        spread.replica = client_next_replica(context->run);
    exchange->is_unwatched = outgoing->is_unwatched;
    exchange->needs_own_connection = outgoing->needs_own_connection;
    exchange->is_held_whole = outgoing->is_held_whole;
    exchange->tether = outgoing->tether;
    exchange->hangs_up = outgoing->hangs_up;
    exchange->hang_up_after = outgoing->hang_up_after;
    exchange->operation = outgoing->intent->subject.name;
    exchange->label = outgoing->label ? arena_strdup(exchange->arena, outgoing->label) : NULL;
    if ((outgoing->compose ? outgoing->compose : request_compose)(exchange, context, &spread) < 0 ||
        identity_sign(exchange, context, outgoing->request, outgoing->alteration) < 0)
        return -1;
    /* A request is as large as the ids and captures that the target put in it. */
    size_t size = arena_size(exchange->arena);

    if (size > LARGE_REQUEST_BYTES && !memory_budget_allows(size))
        return finding_unsure(&context->finding, "a large request was not sent: %s", memory_budget_is_spent);
    return 0;
}

/* Clean-up was paid for when the resource was made, so it goes whatever is left of the budget. */
static int charge(struct case_context *context, const struct outgoing *outgoings, size_t count)
{
    size_t owed = 0;

    for (size_t i = 0; i < count; i++)
        owed += cleanups_owed(&outgoings[i]);
    if (case_interrupted(context) < 0 ||
        (outgoings->role != ROLE_CLEANUP && client_afford(context, count + owed) < 0))
        return -1;
    context->run->sent += count;
    context->run->reserved += owed;
    return 0;
}

static bool takes_slot(const struct outgoing *outgoing)
{
    return !outgoing->is_storm && !outgoing->is_unbounded && outgoing->role != ROLE_TOKEN;
}

/* A resource that moves on by itself will not wait for these. */
static bool is_urgent(const struct outgoing *outgoing)
{
    return outgoing->role >= ROLE_READ && outgoing->role <= ROLE_ACTION;
}

/* The larger of the recent ones, since memory is set aside by it. */
static void weigh(struct run *run, struct exchange *exchange)
{
    exchange_forget_tree(exchange);
    if (exchange->role != ROLE_PROBE)
        run->exchange_bytes = fmax((double)arena_size(exchange->arena), run->exchange_bytes * 0.99);
}

static void conclude(struct case_context *context, const struct outgoing *outgoing, struct exchange *exchange,
                     bool is_last_send)
{
    struct run *run = context->run;

    /* Until the target has responded once, it is simply down. */
    run->has_responded |= exchange->status != 0;
    exchange->was_reset &= run->has_responded;
    if (takes_slot(outgoing) && (!outgoing->expects_gateway_error || outgoing->tells_of_load) &&
        !response_is_throttled(exchange, run->contract))
        exchange->timed_out_in_queue = flow_see(run->flow, exchange);
    noise_see(context, outgoing, exchange, is_last_send);
    run->reserved -= cleanups_owed(outgoing);
    run->last_response_at = fmax(run->last_response_at, exchange->finished);
    if (exchange->role != ROLE_PROBE && exchange->role != ROLE_READ && exchange->role != ROLE_HOOK &&
        exchange->role != ROLE_TOKEN)
        run->writes++;
    if (outgoing->role == ROLE_REQUEST)
        leftovers_note(run, outgoing->intent, exchange);
    learning_see_captures(run, exchange, outgoing->captures, outgoing->capture_scope);
    learning_see_response(run, exchange, outgoing->request, outgoing->intent);
    renewal_see(context, outgoing, exchange);
    /* A token's response is shown only once its token is known as a secret. */
    if (exchange->role != ROLE_TOKEN && !exchange->is_refusal_in_doubt)
        run->observe(exchange, run->observer);
    weigh(run, exchange);
}

/* The case has no verdict, and is played again. */
static int give_way_to_noise(struct case_context *context, struct exchange *exchange)
{
    if (context->noise)
        context->noise->is_cut_short = true;
    else
        noise_count(context->run, 1, exchange->in_flight);
    context->finding.is_worth_another_try = context->finding.met_noise = true;
    finding_cite(&context->finding, exchange);
    return finding_unsure(&context->finding, "the %s met a gateway error (%s)", role_name(exchange->role),
                          response_describe(context->arena, exchange, context->run->contract));
}

static int require_response(struct case_context *context, const struct outgoing *outgoing,
                            struct exchange *exchange)
{
    if (exchange->status || exchange->is_noise || outgoing->takes_silence ||
        (outgoing->hangs_up && exchange->was_sent) ||
        (outgoing->takes_drop && exchange_is_gateway_error(exchange)))
        return 0;
    finding_cite(&context->finding, exchange);
    context->finding.is_worth_another_try = exchange->timed_out_in_queue;
    return finding_unsure(&context->finding, "the %s request got no response: %s",
                          outgoing->role == ROLE_REQUEST || outgoing->role == ROLE_SEND
                              ? exchange->method
                              : role_name(outgoing->role),
                          exchange->failure);
}

static int attempt(struct exchange **out, struct case_context *context, const struct outgoing *outgoing,
                   struct persistence *persistence, size_t resends)
{
    struct run *run = context->run;
    bool goes_alone = takes_slot(outgoing) && (resends >= RESENDS_BEFORE_GOING_ALONE ||
                                               (context->noise && context->noise->goes_alone));
    size_t room = goes_alone ? flow_whole_room(run->flow) : 1;
    double before = clock_monotonic();

    if (!outgoing->is_raw)
        throttle_wait(persistence);
    if (takes_slot(outgoing))
        flow_enter(run->flow, room, is_urgent(outgoing));
    if (!outgoing->is_storm)
        pace_wait(run->pace, 1);
    context->excused += clock_monotonic() - before;

    int rc = compose(out, context, outgoing) < 0 ? -1 : charge(context, outgoing, 1);

    if (rc == 0) {
        run_number(run, *out);
        (*out)->in_flight = flow_in_flight(run->flow);
        http_send(run->http, *out);
        if ((*out)->in_flight < flow_in_flight(run->flow))
            (*out)->in_flight = flow_in_flight(run->flow);
        (*out)->in_flight -= room - 1;
        conclude(context, outgoing, *out, resends == MAX_RESENDS);
    }
    if (takes_slot(outgoing))
        flow_leave(run->flow, room, is_urgent(outgoing));
    return rc;
}

static bool is_throttled(const struct case_context *context, const struct outgoing *outgoing,
                         struct exchange *exchange)
{
    return !outgoing->is_raw && response_is_throttled(exchange, context->run->contract);
}

static bool is_sent_again(struct case_context *context, const struct outgoing *outgoing,
                          const struct exchange *exchange, size_t resends)
{
    double pause = resends == 0 ? 0 : fmin(ldexp(0.02, (int)resends), 0.4);

    if (!exchange->is_noise || resends == MAX_RESENDS ||
        !(outgoing->is_duplicate || noise_leaves_no_trace(outgoing, exchange)))
        return false;
    context->excused += pause;
    return task_sleep(pause);
}

/* Nothing has left, and the clean-ups that hold the descriptors will soon be done. */
static bool waits_for_socket(const struct case_context *context, const struct exchange *exchange,
                             double *waited)
{
    const double pause = 0.02;

    return exchange->lacked_socket && exchange->role == ROLE_CLEANUP &&
           (*waited += pause) < context->run->limits.timeout && task_sleep(pause);
}

static int send_until_admitted(struct exchange **out, struct case_context *context,
                               const struct outgoing *outgoing)
{
    struct persistence persistence = {context, outgoing->request,
                                      .goes_on_its_own = outgoing->role == ROLE_TOKEN};
    double waited = 0;
    size_t resends = 0;
    int rc;

    while ((rc = attempt(out, context, outgoing, &persistence, resends)) == 0) {
        if (waits_for_socket(context, *out, &waited))
            context->run->sent--;
        else if (is_sent_again(context, outgoing, *out, resends))
            resends++;
        else if (!is_throttled(context, outgoing, *out) || (rc = throttle_refused(&persistence, *out)) < 0)
            break;
        context->excused += (*out)->finished - (*out)->started;
        exchange_release(*out);
    }
    if (rc == 0 && (*out)->is_noise)
        rc = give_way_to_noise(context, *out);
    else if (rc == 0 && noise_leaves_no_trace(outgoing, *out) && !exchange_is_gateway_error(*out))
        noise_count(context->run, resends, (*out)->in_flight);
    if (rc == 0 && outgoing->is_storm && response_is_throttled(*out, context->run->contract))
        throttle_note(&persistence, *out);
    throttle_leave(&persistence, rc == 0 && !outgoing->is_raw);
    if (rc == 0 && require_response(context, outgoing, *out) == 0)
        return 0;
    exchange_release(*out);
    *out = NULL;
    return -1;
}

int client_send(struct exchange **out, struct case_context *context, const struct outgoing *outgoing)
{
    struct exchange *repeat;

    if (send_until_admitted(out, context, outgoing) < 0)
        return -1;
    if (!(*out)->is_refusal_in_doubt)
        return 0;

    int rc = renewal_resend(&repeat, context, outgoing, *out, send_until_admitted);

    if (rc < 0 || repeat) {
        exchange_release(*out);
        *out = repeat;
    }
    return rc;
}

static int run_race(struct exchange **exchanges, struct case_context *context,
                    const struct outgoing *outgoings, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        int rc = compose(&exchanges[i], context, &outgoings[i]);

        exchanges[i]->place_in_race = i;
        exchange_hold(exchanges[i], context->arena);
        exchange_release(exchanges[i]);
        if (rc < 0)
            return -1;
    }
    if (charge(context, outgoings, count) < 0)
        return -1;
    for (size_t i = 0; i < count; i++) {
        run_number(context->run, exchanges[i]);
        exchanges[i]->is_in_race = true;
        exchanges[i]->in_flight = flow_in_flight(context->run->flow);
    }
    http_race(context->run->http, exchanges, count);
    for (size_t i = 0; i < count; i++)
        conclude(context, &outgoings[i], exchanges[i], true);
    return 0;
}

static size_t count_in_doubt(struct exchange *const *exchanges, size_t count)
{
    size_t in_doubt = 0;

    for (size_t i = 0; i < count; i++)
        in_doubt += exchanges[i]->is_refusal_in_doubt;
    return in_doubt;
}

/* A race that was refused as a whole has left no trace, and is run again with new credentials. */
static int run_race_with_live_credentials(struct exchange **exchanges, struct case_context *context,
                                          const struct outgoing *outgoings, size_t count)
{
    if (run_race(exchanges, context, outgoings, count) < 0)
        return -1;
    if (count_in_doubt(exchanges, count) < count)
        return 0;
    for (size_t i = 0; i < count; i++)
        renewal_forgive(context->run, exchanges[i]);
    if (run_race(exchanges, context, outgoings, count) < 0)
        return -1;
    if (count_in_doubt(exchanges, count) == count)
        for (size_t i = 0; i < count; i++)
            renewal_let_stand(context->run, exchanges[i]);
    return 0;
}

static int resend_refused(struct exchange **exchanges, struct case_context *context,
                          const struct outgoing *outgoings, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct exchange *repeat = NULL;

        if (exchanges[i]->is_refusal_in_doubt &&
            renewal_resend(&repeat, context, &outgoings[i], exchanges[i], send_until_admitted) < 0)
            return -1;
        if (!repeat)
            continue;
        repeat->place_in_race = i;
        exchanges[i] = repeat;
        exchange_hold(repeat, context->arena);
        exchange_release(repeat);
    }
    return 0;
}

static int sift(struct exchange **exchanges, size_t *kept, const struct outgoing *outgoings, size_t count,
                struct persistence *persistence)
{
    struct case_context *context = persistence->context;
    struct exchange *refusal = NULL;

    for (size_t i = 0; i < count; i++) {
        if (require_response(context, &outgoings[i], exchanges[i]) < 0)
            return -1;
        if (is_throttled(context, &outgoings[i], exchanges[i]))
            refusal = exchanges[i];
        else
            exchanges[(*kept)++] = exchanges[i];
    }
    if (!refusal || *kept >= 2)
        return 0;
    if (throttle_refused(persistence, refusal) < 0)
        return -1;
    finding_cite(&context->finding, refusal);
    context->finding.is_worth_another_try = true;
    return finding_unsure(&context->finding,
                          "the target throttled the race, and fewer than 2 copies got through");
}

int client_race(struct exchange ***out, size_t *out_count, struct case_context *context,
                const struct outgoing *outgoings, size_t count)
{
    struct run *run = context->run;
    struct persistence persistence = {.context = context, .route = outgoings->request};
    double before = clock_monotonic();

    *out_count = 0;
    if (client_afford(context, count) < 0)
        return -1;
    *out = ARENA_ARRAY(context->arena, struct exchange *, count);
    if (!outgoings->is_raw)
        throttle_wait(&persistence);
    flow_enter(run->flow, count, is_urgent(outgoings));
    if (!outgoings->is_storm)
        pace_wait(run->pace, count);
    context->excused += clock_monotonic() - before;
    int rc = run_race_with_live_credentials(*out, context, outgoings, count);

    flow_leave(run->flow, count, is_urgent(outgoings));
    if (rc == 0 && count_in_doubt(*out, count) > 0) {
        /* Or they would wait for the turn that the race holds. */
        throttle_leave(&persistence, false);
        rc = resend_refused(*out, context, outgoings, count);
    }
    if (rc == 0)
        rc = sift(*out, out_count, outgoings, count, &persistence);
    throttle_leave(&persistence, rc == 0);
    return rc;
}
