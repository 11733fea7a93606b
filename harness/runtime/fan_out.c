#include "kontrak/runtime/fan_out.h"

#include "kontrak/base/clock.h"

#include <math.h>

/* Of one step, and of all at once, since each task has a stack. The rest is for the narrow ones of built-in
 * checks. */
enum { MAX_WIDTH = 1000, MAX_FANNED_OUT = 1100 };

struct fan {
    struct case_context *context;
    size_t next, count;
    fan_function *function;
    void *argument;
    double most_excused;
    bool has_failed;
};

static void work(void *argument)
{
    struct fan *fan = argument;
    struct case_context context = {fan->context->run, fan->context->arena, finding_new(fan->context->arena),
                                   .noise = fan->context->noise};
    int rc = 0;

    while (rc == 0 && fan->next < fan->count)
        rc = fan->function(&context, fan->next++, fan->argument);
    fan->next = fan->count;
    if (context.blind_send.identity)
        fan->context->blind_send = context.blind_send;
    fan->most_excused = fmax(fan->most_excused, context.excused);
    if (rc < 0 && (!fan->has_failed || context.finding.verdict > fan->context->finding.verdict))
        fan->context->finding = context.finding;
    fan->has_failed |= rc < 0;
}

int fan_out(struct case_context *context, size_t count, size_t width, fan_function *function, void *argument)
{
    struct fan fan = {.context = context, .count = count, .function = function, .argument = argument};
    struct task_group workers = {0};
    struct run *run = context->run;
    size_t helpers = (size_t)fmax(fmin(fmin((double)width, (double)count), MAX_WIDTH) - 1, 0);
    double before = clock_monotonic();
    bool was_shielded = task_shield(true);

    while (run->fanned_out + helpers > MAX_FANNED_OUT)
        task_wait(&run->fan_ended, INFINITY);
    task_shield(was_shielded);
    context->excused += clock_monotonic() - before;
    run->fanned_out += helpers;
    for (size_t i = 0; i < helpers; i++)
        task_spawn(&workers, work, &fan);
    work(&fan);
    task_group_wait(&workers, 0);
    run->fanned_out -= helpers;
    task_wake_all(&run->fan_ended);
    context->excused += fan.most_excused;
    return fan.has_failed ? -1 : 0;
}
