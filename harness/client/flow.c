#include "flow.h"

#include "kontrak/base/clock.h"
#include "kontrak/client/send.h"

#include <math.h>

enum { FIRST_ROOM = 4, WIDTH = 16, OPERATIONS_PER_WIDTH = 12, MAX_WIDTHS = 4, RESPONSES_TO_RAISE_CAP = 50 };

/* Seconds that responses wait beyond their quickest, from which the target is taken to have a queue. */
static const double LEAST_QUEUE = 0.1;

struct flow {
    struct http_client *http;
    double timeout;
    double ceiling;
    double room; /* as many as its latency allows */
    double cap;  /* as many as it has not turned away */
    size_t largest_race;
    bool is_wary; /* the room has had to shrink, and grows slowly */

    double quickest[ROLE_ARRIVAL + 1];
    double latency, queueing; /* moving averages */
    double last_response_at;
    unsigned turned_away; /* a bit for each of the latest requests */

    size_t in_flight, urgent_in_flight, urgent_waiting, races;
    struct semaphore turn, urgent_turn;
    struct waiters changed;
};

struct flow *flow_new(const struct run *run)
{
    struct flow *flow = ARENA_NEW(run->arena, struct flow);
    /* A large API is audited more widely, or its audit would take as many times longer. */
    size_t widths = 1 + value_count(value_get(run->contract, "operations")) / OPERATIONS_PER_WIDTH;

    *flow = (struct flow){.http = run->http,
                          .timeout = run->limits.timeout,
                          .ceiling = WIDTH * fmin((double)widths, MAX_WIDTHS),
                          .room = FIRST_ROOM,
                          .cap = INFINITY,
                          .largest_race = SIZE_MAX,
                          .turn = {.capacity = 1},
                          .urgent_turn = {.capacity = 1}};
    return flow;
}

static size_t window_of(const struct flow *flow)
{
    return (size_t)fmin(flow->ceiling, fmin(flow->room, flow->cap));
}

/* What is in flight may be held until kontrak has done something else, so nothing waits for it for good. */
static bool has_room(const struct flow *flow, size_t count, bool is_urgent, bool is_overdue)
{
    size_t window = window_of(flow);
    bool wants_quiet = flow->queueing > LEAST_QUEUE && (count > 1 || flow->races > 0);

    if (!is_urgent && flow->urgent_waiting > 0)
        return false;
    if (flow->in_flight == 0 || (flow->in_flight + count <= window && !wants_quiet))
        return true;
    if (is_urgent)
        return is_overdue && flow->urgent_in_flight < window;
    return is_overdue && count > 1 && flow->races == 0;
}

void flow_enter(struct flow *flow, size_t count, bool is_urgent)
{
    struct semaphore *turn = is_urgent ? &flow->urgent_turn : &flow->turn;
    double patience = fmax(0.2, 2 * flow->latency), deadline = clock_monotonic() + patience;

    flow->urgent_waiting += is_urgent;
    semaphore_acquire(turn);
    if (!is_urgent)
        deadline = clock_monotonic() + patience;
    while (!task_is_interrupted()) {
        double left = deadline - clock_monotonic();

        if (has_room(flow, count, is_urgent, left <= 0))
            break;
        task_wait(&flow->changed, left > 0 ? left : INFINITY);
    }
    flow->in_flight += count;
    flow->races += count > 1;
    flow->urgent_in_flight += is_urgent;
    flow->urgent_waiting -= is_urgent;
    semaphore_release(turn);
    task_wake_all(&flow->changed);
}

void flow_leave(struct flow *flow, size_t count, bool is_urgent)
{
    flow->in_flight -= count;
    flow->races -= count > 1;
    flow->urgent_in_flight -= is_urgent;
    task_wake_all(&flow->changed);
}

size_t flow_whole_room(const struct flow *flow)
{
    return (size_t)flow->ceiling;
}

size_t flow_in_flight(const struct flow *flow)
{
    return flow->in_flight;
}

/* A request may use a third of the time that its timeout leaves for waiting. If the target took all in flight
 * one by one, so many would fit in that. */
static bool follow_latency(struct flow *flow, const struct exchange *exchange)
{
    double *quickest = &flow->quickest[exchange->role];
    double took = exchange->finished - exchange->started, beside = (double)exchange->in_flight;

    if (exchange->status && (*quickest == 0 || took < *quickest))
        *quickest = took;
    flow->latency += (took - flow->latency) / 4;
    flow->queueing += (took - *quickest - flow->queueing) / 8;

    double allowed = *quickest + (flow->timeout - *quickest) / 3, fitting = beside * allowed / took;
    bool is_work =
        exchange->status / 100 == 2 && (exchange->role == ROLE_REQUEST || exchange->role == ROLE_WEBHOOK);

    if (took > allowed && beside > 2) {
        flow->room = fmax(2, fmin(flow->room, fitting));
        flow->is_wary = true;
        return true;
    }
    if (fitting > flow->room && flow->is_wary)
        flow->room += 1 / flow->room;
    else if (fitting > flow->room)
        flow->room = is_work ? fitting : flow->room + 1;
    return false;
}

/* One request that is turned away may be noise. Two of the latest four are load. */
static void follow_refusals(struct flow *flow, const struct exchange *exchange)
{
    bool is_turned_away =
        exchange_is_gateway_error(exchange) && (exchange->status == 503 || !exchange->status);
    double window = (double)window_of(flow), beside = (double)exchange->in_flight;

    if (is_turned_away && beside > 1 && (flow->turned_away & 7U)) {
        flow->cap = fmax(1, fmin(window, fmax(beside - 1, window / 2)));
        /* Idle connections count against a cap on connections too. */
        if (!exchange->status)
            http_forget_connections(flow->http);
    }
    flow->turned_away = flow->turned_away << 1U | (is_turned_away && beside > 1);
    if (!is_turned_away)
        flow->cap += 1.0 / RESPONSES_TO_RAISE_CAP;
}

bool flow_see(struct flow *flow, const struct exchange *exchange)
{
    bool is_queue_moving = flow->last_response_at > exchange->started;

    if (!exchange->is_in_race)
        follow_refusals(flow, exchange);
    if (exchange->has_timed_out)
        return is_queue_moving && follow_latency(flow, exchange);
    if (exchange->status && !exchange_is_gateway_error(exchange)) {
        flow->last_response_at = exchange->finished;
        follow_latency(flow, exchange);
    }
    return false;
}

size_t client_race_size(const struct run *run, size_t wanted)
{
    double most = fmin(run->flow->room, (double)run->flow->largest_race);

    return (size_t)fmin((double)wanted, fmax(2, most));
}

void client_limit_races(struct run *run, size_t size)
{
    run->flow->largest_race = size;
    run->flow->cap = fmin(run->flow->cap, fmax(1, (double)size));
}

void client_take_room(struct case_context *context, size_t count)
{
    double before = clock_monotonic();

    flow_enter(context->run->flow, count, false);
    context->excused += clock_monotonic() - before;
}

void client_give_room_back(struct case_context *context, size_t count)
{
    flow_leave(context->run->flow, count, false);
}
