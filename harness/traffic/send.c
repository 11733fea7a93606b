#include "kontrak/traffic/send.h"

#include "admission.h"
#include "kontrak/base/clock.h"
#include "kontrak/model/answer.h"
#include "kontrak/model/room.h"
#include "kontrak/traffic/cleanup.h"

#include <string.h>

enum { LARGE_REQUEST_BYTES = 64 << 10 };

int traffic_afford(struct lane *lane, size_t count)
{
    const struct target *target = lane->target;

    if (target->sent + target->reserved + count <= target->limits.max_requests)
        return 0;
    return finding_unsure(&lane->finding, "the run's budget of %zu requests (limits.max_requests) ran out",
                          target->limits.max_requests);
}

static size_t cleanups_owed(const struct outgoing *outgoing)
{
    return outgoing->role == ROLE_REQUEST && value_get(outgoing->intent->subject.section, "cleanup") ? 1 : 0;
}

static int compose(struct exchange **out, struct lane *lane, const struct outgoing *outgoing)
{
    struct exchange *exchange = *out = exchange_new(outgoing->role);

    exchange->operation = outgoing->intent->subject.name;
    exchange->label = outgoing->label ? arena_strdup(exchange->arena, outgoing->label) : NULL;
    if ((outgoing->compose ? outgoing->compose : request_compose)(exchange, lane, outgoing) < 0)
        return -1;
    /* A request is as large as the ids and captures that the target put in it. */
    size_t size = arena_size(exchange->arena);

    if (size > LARGE_REQUEST_BYTES && !room_for(size))
        return finding_unsure(&lane->finding, "a large request was not sent: %s", room_is_full);
    return 0;
}

/* Clean-up was paid for when the resource was made, so it goes whatever is left of the budget. */
static int charge(struct lane *lane, const struct outgoing *outgoing, size_t count)
{
    if (lane_interrupted(lane) < 0 ||
        (outgoing->role != ROLE_CLEANUP && traffic_afford(lane, count * (1 + cleanups_owed(outgoing))) < 0))
        return -1;
    lane->target->sent += count;
    lane->target->reserved += count * cleanups_owed(outgoing);
    return 0;
}

static void conclude(struct lane *lane, const struct outgoing *outgoing, struct exchange *exchange)
{
    struct target *target = lane->target;

    target->reserved -= cleanups_owed(outgoing);
    target->last_answered = exchange->finished;
    if (cleanups_owed(outgoing))
        leftovers_note(target, outgoing->intent, exchange);
    /* A token's answer is shown only once its token is known as a secret. */
    if (exchange->role != ROLE_TOKEN)
        target->observe(exchange, target->observer);
}

static int require_answer(struct lane *lane, const struct outgoing *outgoing, struct exchange *exchange)
{
    if (exchange->status || (outgoing->hangs_up && exchange->was_sent) ||
        (outgoing->takes_drop && exchange->was_dropped))
        return 0;
    finding_cite(&lane->finding, exchange);
    lane->finding.is_worth_another_try = exchange->lost_to_reuse;
    return finding_unsure(&lane->finding, "the %s request got no answer: %s",
                          outgoing->role == ROLE_REQUEST || outgoing->role == ROLE_SEND
                              ? exchange->method
                              : role_name(outgoing->role),
                          exchange->failure);
}

/* It is composed only after all waiting, so that its token and its signed timestamp are fresh. */
static int attempt(struct exchange **out, struct lane *lane, const struct outgoing *outgoing,
                   struct persistence *persistence)
{
    struct target *target = lane->target;
    bool is_follow_up = outgoing->role >= ROLE_READ && outgoing->role <= ROLE_ACTION;
    struct gate *slots = is_follow_up ? &target->follow_ups : &target->requests;
    bool takes_slot = !outgoing->is_storm && !outgoing->is_unbounded && outgoing->role != ROLE_TOKEN;
    double before = clock_monotonic();

    if (!outgoing->is_raw)
        throttle_wait(persistence);
    if (takes_slot)
        gate_enter(slots);
    if (!outgoing->is_storm)
        pace_wait(target->pace, 1);
    lane->excused += clock_monotonic() - before;
    int rc = compose(out, lane, outgoing) < 0 ? -1 : charge(lane, outgoing, 1);

    if (rc == 0) {
        target_number(target, *out);
        (outgoing->hangs_up ? http_send_and_hang_up : http_send)(target->http, *out);
        conclude(lane, outgoing, *out);
    }
    if (takes_slot)
        gate_leave(slots);
    return rc;
}

static bool is_throttled(const struct lane *lane, const struct outgoing *outgoing, struct exchange *exchange)
{
    return !outgoing->is_raw && answer_is_throttled(exchange, lane->target->contract);
}

/* Only a request that changes nothing may be sent again when a stale connection swallowed it. */
static bool may_resend(const struct exchange *exchange)
{
    return exchange->lost_to_reuse && strcmp(exchange->method, "GET") == 0 && exchange->role != ROLE_SEND;
}

/* Nothing has left, and the clean-ups that hold the descriptors will soon be done. */
static bool waits_for_socket(const struct lane *lane, const struct exchange *exchange, double *waited)
{
    const double pause = 0.02;

    return exchange->lacked_socket && exchange->role == ROLE_CLEANUP &&
           (*waited += pause) < lane->target->limits.timeout && task_sleep(pause);
}

int traffic_send(struct exchange **out, struct lane *lane, const struct outgoing *outgoing)
{
    struct persistence persistence = {lane, outgoing->request,
                                      .goes_on_its_own = outgoing->role == ROLE_TOKEN};
    double waited = 0;
    int rc;

    while ((rc = attempt(out, lane, outgoing, &persistence)) == 0) {
        if (waits_for_socket(lane, *out, &waited)) {
            lane->target->sent--;
            exchange_release(*out);
            continue;
        }
        if (!may_resend(*out) && !is_throttled(lane, outgoing, *out))
            break;
        if (!may_resend(*out) && (rc = throttle_refused(&persistence, *out)) < 0)
            break;
        lane->excused += (*out)->finished - (*out)->started;
        exchange_release(*out);
    }
    if (rc == 0 && outgoing->is_storm && answer_is_throttled(*out, lane->target->contract))
        throttle_note(&persistence, *out);
    throttle_leave(&persistence, rc == 0 && !outgoing->is_raw);
    if (rc == 0 && require_answer(lane, outgoing, *out) == 0)
        return 0;
    exchange_release(*out);
    *out = NULL;
    return -1;
}

static int run_race(struct exchange **exchanges, struct lane *lane, const struct outgoing *outgoings,
                    size_t count)
{
    for (size_t i = 0; i < count; i++) {
        int rc = compose(&exchanges[i], lane, &outgoings[i]);

        exchanges[i]->place_in_race = i;
        exchange_hold(exchanges[i], lane->arena);
        exchange_release(exchanges[i]);
        if (rc < 0)
            return -1;
    }
    if (charge(lane, outgoings, count) < 0)
        return -1;
    for (size_t i = 0; i < count; i++)
        target_number(lane->target, exchanges[i]);
    http_race(lane->target->http, exchanges, count);
    for (size_t i = 0; i < count; i++)
        conclude(lane, &outgoings[i], exchanges[i]);
    return 0;
}

static int sift(struct exchange **exchanges, size_t *kept, const struct outgoing *outgoings, size_t count,
                struct persistence *persistence)
{
    struct lane *lane = persistence->lane;
    struct exchange *refusal = NULL;

    for (size_t i = 0; i < count; i++) {
        if (require_answer(lane, &outgoings[i], exchanges[i]) < 0)
            return -1;
        if (is_throttled(lane, &outgoings[i], exchanges[i]))
            refusal = exchanges[i];
        else
            exchanges[(*kept)++] = exchanges[i];
    }
    if (!refusal || *kept >= 2)
        return 0;
    if (throttle_refused(persistence, refusal) < 0)
        return -1;
    finding_cite(&lane->finding, refusal);
    lane->finding.is_worth_another_try = true;
    return finding_unsure(&lane->finding,
                          "the target throttled the race, and fewer than 2 copies got through");
}

int traffic_race(struct exchange ***out, size_t *out_count, struct lane *lane,
                 const struct outgoing *outgoings, size_t count)
{
    struct target *target = lane->target;
    struct persistence persistence = {.lane = lane, .route = outgoings->request};
    double before = clock_monotonic();

    *out_count = 0;
    if (traffic_afford(lane, count) < 0)
        return -1;
    *out = ARENA_ARRAY(lane->arena, struct exchange *, count);
    throttle_wait(&persistence);
    gate_enter(&target->races);
    pace_wait(target->pace, count);
    lane->excused += clock_monotonic() - before;
    int rc = run_race(*out, lane, outgoings, count);

    gate_leave(&target->races);
    if (rc == 0)
        rc = sift(*out, out_count, outgoings, count, &persistence);
    throttle_leave(&persistence, rc == 0);
    return rc;
}
