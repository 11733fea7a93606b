#include "kontrak/runtime/landmark.h"

struct landmark {
    struct gauge gauge;
    struct semaphore reading;
    bool is_lost;
    double seen_since; /* when the latest reading that showed it began */
};

void landmark_note(const struct gauge *gauge)
{
    struct common_ground *common = gauge->run->common;
    struct arena *arena = gauge->context->run->arena;

    if (!probe_may_miss_effects(gauge->probe) || gauge->count < 1)
        return;

    struct landmark *landmark = ARENA_NEW(arena, struct landmark);

    *landmark = (struct landmark){gauge_lasting(arena, gauge), .reading = {.capacity = 1}};
    ARENA_PUSH(arena, common->landmarks, common->landmark_count, landmark);
}

/* Those that ask at about the same time share a reading. */
static int require_shown(struct landmark *landmark, const struct gauge *zero, double asked, const char *when)
{
    struct gauge gauge = landmark->gauge;
    struct goal goal = goal_at_least(1);
    int rc = 0;

    gauge.run = zero->run;
    gauge.context = zero->context;
    semaphore_acquire(&landmark->reading);
    if (landmark->seen_since < asked && !landmark->is_lost) {
        double began = clock_monotonic();

        rc = gauge_await(&gauge, &goal);
        landmark->is_lost = rc == 0 && gauge.count < 1;
        if (rc == 0 && !landmark->is_lost)
            landmark->seen_since = began;
    }
    semaphore_release(&landmark->reading);
    if (rc < 0 || landmark->seen_since >= asked)
        return rc;
    finding_cite(&zero->context->finding, gauge.reading.exchange);
    return gauge_blame_probe(
        zero, arena_printf(zero->context->arena, "no longer shows a request that was made %s", when));
}

int landmarks_confirm_zero(const struct gauge *gauge)
{
    const struct common_ground *common = gauge->run->common;
    struct landmark *before = NULL, *after = NULL;
    double asked = clock_monotonic();

    if (!probe_may_miss_effects(gauge->probe))
        return 0;
    for (size_t i = 0; i < common->landmark_count; i++) {
        struct landmark *landmark = common->landmarks[i];

        if (landmark->gauge.probe->request != gauge->probe->request)
            continue;
        if (landmark->gauge.actor->last_acted <= gauge->actor->began)
            before = landmark;
        else if (!after && landmark->gauge.actor->began >= gauge->actor->last_acted)
            after = landmark;
    }
    if (before && require_shown(before, gauge, asked, "earlier") < 0)
        return -1;
    return after ? require_shown(after, gauge, asked, "later") : 0;
}
