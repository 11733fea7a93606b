#include "admission.h"

#include "kontrak/base/clock.h"
#include "kontrak/model/response.h"

#include <math.h>

enum { MAX_REPEATS = 5, LARGEST_PACE = 1000000 };

struct pace {
    struct semaphore turn;
    double per;
    double *sent_at; /* a ring of the latest `size` requests, the oldest at `next` */
    size_t size, next;
};

struct throttled_route {
    const void *route;
    bool is_hopeless; /* the last request used up its repeats, so the next gets none */
};

struct throttle {
    struct arena *arena;
    struct semaphore turn;
    double resume_at;
    struct throttled_route *routes;
    size_t route_count;
};

struct pace *pace_new(const struct run *run)
{
    const struct value *section = value_at(run->contract, "limits.pace");
    size_t size = value_size(value_get(section, "requests"));

    if (!section || size > LARGEST_PACE)
        return NULL;
    struct pace *pace = ARENA_NEW(run->arena, struct pace);

    /* The margin is for requests that take different times to arrive. */
    *pace = (struct pace){.turn = {.capacity = 1},
                          .per = value_seconds(value_get(section, "per")) * 1.03,
                          .sent_at = ARENA_ARRAY(run->arena, double, size),
                          .size = size};
    return pace;
}

void pace_wait(struct pace *pace, size_t count)
{
    if (!pace)
        return;
    size_t taken = count < pace->size ? count : pace->size;
    size_t windows_owed = (count - 1) / pace->size;

    semaphore_acquire(&pace->turn);
    double last_to_expire = pace->sent_at[(pace->next + taken - 1) % pace->size];

    if (last_to_expire > 0)
        task_sleep(last_to_expire + pace->per - clock_monotonic());
    /* A race leaves only once all of its connections are open. */
    double leaves = clock_monotonic() + (count > 1 ? 0.05 : 0) + (double)windows_owed * pace->per;

    for (size_t i = 0; i < taken; i++, pace->next = (pace->next + 1) % pace->size)
        pace->sent_at[pace->next] = leaves;
    semaphore_release(&pace->turn);
}

struct throttle *throttle_new(struct arena *arena)
{
    struct throttle *throttle = ARENA_NEW(arena, struct throttle);

    *throttle = (struct throttle){.arena = arena, .turn = {.capacity = 1}};
    return throttle;
}

static struct throttled_route *find_route(const struct persistence *persistence)
{
    struct throttle *throttle = persistence->context->run->throttle;

    for (size_t i = 0; i < throttle->route_count; i++)
        if (throttle->routes[i].route == persistence->route)
            return &throttle->routes[i];
    return NULL;
}

void throttle_wait(struct persistence *persistence)
{
    struct throttle *throttle = persistence->context->run->throttle;

    /* Nothing has been throttled yet. */
    if (throttle->resume_at == 0 && persistence->resume_at == 0 && throttle->turn.inside == 0)
        return;
    bool is_busy = throttle->turn.inside > 0 || throttle->resume_at > clock_monotonic();

    if (!persistence->has_turn && !persistence->goes_on_its_own && is_busy && find_route(persistence)) {
        semaphore_acquire(&throttle->turn);
        persistence->has_turn = true;
    }
    task_sleep((persistence->has_turn ? throttle->resume_at : persistence->resume_at) - clock_monotonic());
}

static double wait_asked(const struct persistence *persistence, struct exchange *refusal)
{
    double window = value_seconds(value_at(persistence->context->run->contract, "rate_limit.window"));
    double own_guess = window > 0 ? window : exp2((double)persistence->repeats), asked;

    if (!response_retry_after(&asked, refusal) || (window > 0 && asked > 2 * window + 1))
        return own_guess;
    return asked == 0 && persistence->repeats > 0 ? own_guess : asked;
}

void throttle_note(struct persistence *persistence, struct exchange *refusal)
{
    struct run *run = persistence->context->run;
    struct throttle *throttle = run->throttle;
    double wait = wait_asked(persistence, refusal);

    if (!find_route(persistence))
        ARENA_PUSH(throttle->arena, throttle->routes, throttle->route_count,
                   (struct throttled_route){.route = persistence->route});
    persistence->waited += wait;
    persistence->resume_at = refusal->finished + wait;
    if (!persistence->goes_on_its_own && persistence->waited <= run->limits.max_wait)
        throttle->resume_at = fmax(throttle->resume_at, persistence->resume_at);
}

int throttle_refused(struct persistence *persistence, struct exchange *refusal)
{
    struct case_context *context = persistence->context;

    throttle_note(persistence, refusal);
    struct throttled_route *route = find_route(persistence);

    if (persistence->repeats++ < MAX_REPEATS && persistence->waited <= context->run->limits.max_wait &&
        !route->is_hopeless)
        return 0;
    route->is_hopeless = true;
    finding_cite(&context->finding, refusal);
    if (persistence->waited > context->run->limits.max_wait)
        return finding_unsure(&context->finding, "the target throttles for longer than limits.max_wait");
    return finding_unsure(&context->finding, "the target went on throttling; limits.pace may help");
}

void throttle_leave(struct persistence *persistence, bool got_through)
{
    struct throttled_route *route = find_route(persistence);

    if (route && got_through)
        route->is_hopeless = false;
    if (persistence->has_turn)
        semaphore_release(&persistence->context->run->throttle->turn);
    persistence->has_turn = false;
}
