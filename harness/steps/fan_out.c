#include "step.h"

#include <math.h>

enum { MAX_WIDTH = 1000 };

struct fan {
    struct lane *lane;
    size_t next, count;
    fan_function *function;
    void *context;
    double most_excused;
    bool has_failed;
};

static void work(void *argument)
{
    struct fan *fan = argument;
    struct lane lane = {fan->lane->target, fan->lane->arena, finding_new(fan->lane->arena), 0};
    int rc = 0;

    while (rc == 0 && fan->next < fan->count)
        rc = fan->function(&lane, fan->next++, fan->context);
    fan->next = fan->count;
    fan->most_excused = fmax(fan->most_excused, lane.excused);
    if (rc < 0 && (!fan->has_failed || lane.finding.verdict > fan->lane->finding.verdict))
        fan->lane->finding = lane.finding;
    fan->has_failed |= rc < 0;
}

int fan_out(struct lane *lane, size_t count, size_t width, fan_function *function, void *context)
{
    struct fan fan = {.lane = lane, .count = count, .function = function, .context = context};
    struct task_group workers = {0};

    for (size_t i = 1; i < width && i < count && i < MAX_WIDTH; i++)
        task_spawn(&workers, work, &fan);
    work(&fan);
    task_group_wait(&workers, 0);
    lane->excused += fan.most_excused;
    return fan.has_failed ? -1 : 0;
}
