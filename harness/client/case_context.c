#include "kontrak/base/clock.h"
#include "kontrak/client/run.h"

#include <math.h>

struct case_context case_context_new(struct run *run)
{
    struct arena *arena = arena_new();

    return (struct case_context){.run = run, .arena = arena, .finding = finding_new(arena)};
}

double case_clock(const struct case_context *context)
{
    return clock_monotonic() - context->excused;
}

int case_interrupted(struct case_context *context)
{
    return task_is_interrupted() ? finding_unsure(&context->finding, "the run was interrupted") : 0;
}

int case_sleep(struct case_context *context, double seconds)
{
    double max_wait = context->run->limits.max_wait;

    if (seconds > max_wait)
        return finding_unsure(&context->finding, "it would have to wait %s, and limits.max_wait is %s",
                              duration_text(context->arena, seconds),
                              duration_text(context->arena, max_wait));
    task_sleep(seconds);
    return case_interrupted(context);
}

int case_await_idle_window(struct case_context *context)
{
    const struct run *run = context->run;
    double window = value_seconds(value_at(run->contract, "rate_limit.window"));
    double idle_for = run->last_response_at > 0 ? clock_monotonic() - run->last_response_at : 0;

    return case_sleep(context, window - idle_for) < 0 ? -1 : case_sleep(context, 0.02);
}

struct polling polling_start(struct case_context *context, double seconds)
{
    double allowed = fmin(seconds, context->run->limits.max_wait);

    return (struct polling){.context = context,
                            .deadline = case_clock(context) + allowed,
                            .pause = 0.02,
                            .longest_pause = fmax(0.25, allowed / 60),
                            .is_cut_short = allowed < seconds,
                            .stalled_before = tasks_stalled()};
}

bool polling_goes_on(struct polling *polling)
{
    double left = polling->deadline - case_clock(polling->context);

    /* While kontrak computed, the last response went stale, and the target may since have done its part. */
    if (left <= 0 && (polling->is_overtime || tasks_stalled() == polling->stalled_before))
        return false;
    if (!task_sleep(fmin(polling->pause, left)))
        return false;
    polling->is_overtime = case_clock(polling->context) >= polling->deadline;
    polling->stalled_before = tasks_stalled();
    polling->pause = fmin(polling->pause * 1.5, polling->longest_pause);
    return true;
}

int polling_ran_in_full(struct polling *polling)
{
    if (polling->is_cut_short)
        return finding_unsure(&polling->context->finding,
                              "limits.max_wait ended the wait before its time was up");
    return case_interrupted(polling->context);
}
