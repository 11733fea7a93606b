#include "kontrak/runtime/counter.h"

struct counter *counter_of(struct case_run *run, const struct probe *probe)
{
    struct common_ground *common = run->common;
    struct arena *arena = run->context.run->arena;

    for (size_t i = 0; i < common->counter_count; i++)
        if (common->counters[i]->request == probe->request ||
            value_equal(common->counters[i]->request, probe->request))
            return common->counters[i];

    struct counter *counter = ARENA_NEW(arena, struct counter);

    counter->request = probe->request;
    ARENA_PUSH(arena, common->counters, common->counter_count, counter);
    return counter;
}

struct baseline *baseline_of(struct actor *actor, const struct probe *probe)
{
    for (size_t i = 0; i < actor->baseline_count; i++)
        if (actor->baselines[i].request == probe->request)
            return &actor->baselines[i];
    ARENA_PUSH(actor->intent->arena, actor->baselines, actor->baseline_count,
               ((struct baseline){.request = probe->request}));
    return &actor->baselines[actor->baseline_count - 1];
}

void counters_earn(struct case_run *run, struct actor *actor, struct probes probes, double effects)
{
    FOR_PROBES (probe, probes) {
        if (!probe->is_shared)
            continue;
        counter_of(run, probe)->earned += effects;
        baseline_of(actor, probe)->earned_by_others += effects;
    }
}
