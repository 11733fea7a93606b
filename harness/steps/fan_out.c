#include "step.h"

#include "kontrak/base/clock.h"

#include <math.h>

/* Of one step, and of all at once, since each task has a stack. The rest is for the narrow ones of built-in
 * checks. */
enum { MAX_WIDTH = 1000, MAX_FANNED_OUT = 1100 };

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
    struct target *target = lane->target;
    size_t helpers = (size_t)fmax(fmin(fmin((double)width, (double)count), MAX_WIDTH) - 1, 0);
    double before = clock_monotonic();
    bool was_shielded = task_shield(true);

    while (target->fanned_out + helpers > MAX_FANNED_OUT)
        task_wait(&target->fan_ended, INFINITY);
    task_shield(was_shielded);
    lane->excused += clock_monotonic() - before;
    target->fanned_out += helpers;
    for (size_t i = 0; i < helpers; i++)
        task_spawn(&workers, work, &fan);
    work(&fan);
    task_group_wait(&workers, 0);
    target->fanned_out -= helpers;
    task_wake_all(&target->fan_ended);
    lane->excused += fan.most_excused;
    return fan.has_failed ? -1 : 0;
}
