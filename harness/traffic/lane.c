#include "kontrak/base/clock.h"
#include "kontrak/traffic/target.h"

#include <math.h>

struct lane lane_new(struct target *target)
{
    struct arena *arena = arena_new();

    return (struct lane){.target = target, .arena = arena, .finding = finding_new(arena)};
}

double lane_clock(const struct lane *lane)
{
    return clock_monotonic() - lane->excused;
}

int lane_interrupted(struct lane *lane)
{
    return task_is_interrupted() ? finding_unsure(&lane->finding, "the run was interrupted") : 0;
}

int lane_sleep(struct lane *lane, double seconds)
{
    double max_wait = lane->target->limits.max_wait;

    if (seconds > max_wait)
        return finding_unsure(&lane->finding, "it would have to wait %s, and limits.max_wait is %s",
                              duration_text(lane->arena, seconds), duration_text(lane->arena, max_wait));
    task_sleep(seconds);
    return lane_interrupted(lane);
}

struct polling polling_start(struct lane *lane, double seconds)
{
    double allowed = fmin(seconds, lane->target->limits.max_wait);

    return (struct polling){
        lane, lane_clock(lane) + allowed, 0.02, fmax(0.25, allowed / 60), allowed < seconds, tasks_stalled(),
        false};
}

bool polling_goes_on(struct polling *polling)
{
    double left = polling->deadline - lane_clock(polling->lane);

    /* While kontrak computed, the last answer went stale, and the target may since have done its part. */
    if (left <= 0 && (polling->is_overtime || tasks_stalled() == polling->stalled_before))
        return false;
    if (!task_sleep(fmin(polling->pause, left)))
        return false;
    polling->is_overtime = lane_clock(polling->lane) >= polling->deadline;
    polling->stalled_before = tasks_stalled();
    polling->pause = fmin(polling->pause * 1.5, polling->longest_pause);
    return true;
}

int polling_ran_in_full(struct polling *polling)
{
    if (polling->is_cut_short)
        return finding_unsure(&polling->lane->finding,
                              "limits.max_wait ended the wait before its time was up");
    return lane_interrupted(polling->lane);
}
