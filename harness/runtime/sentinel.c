#include "kontrak/runtime/sentinel.h"

#include "kontrak/model/event.h"
#include "kontrak/runtime/events.h"
#include "kontrak/runtime/gauge.h"
#include "kontrak/runtime/intents.h"
#include "kontrak/runtime/landmark.h"
#include "kontrak/runtime/operation.h"
#include "kontrak/runtime/state_poll.h"

#include <math.h>

struct sentinel {
    const struct value *section, *probe;
    struct semaphore sending;
    double started;
    struct finding finding; /* has no arena until the first has been sent */
};

static void release(void *argument)
{
    struct sentinel *sentinel = argument;

    arena_free(sentinel->finding.arena);
}

static struct sentinel *find(struct case_run *run, const struct value *section, const struct value *probe)
{
    struct common_ground *common = run->common;
    struct arena *arena = run->context.run->arena;

    for (size_t i = 0; i < common->sentinel_count; i++)
        if (common->sentinels[i]->section == section && common->sentinels[i]->probe == probe)
            return common->sentinels[i];

    struct sentinel *sentinel = ARENA_NEW(arena, struct sentinel);

    *sentinel = (struct sentinel){section, probe, .sending = {.capacity = 1}};
    arena_defer(arena, release, sentinel);
    ARENA_PUSH(arena, common->sentinels, common->sentinel_count, sentinel);
    return sentinel;
}

static enum progress is_readable(const struct state_poll *poll, const struct move *reading)
{
    (void)poll, (void)reading;
    return PROGRESS_ARRIVED;
}

static int cause_effect(struct case_run *run, struct actor *actor, bool by_events)
{
    size_t last = receiver_state_count(run->context.run->contract) - 1;

    if (!by_events)
        return operation_call(run, &run->context, actor, route_of_request(actor->plan->subject.section));
    return events_lead_up(run, actor, last) < 0 ? -1 : event_deliver(run, actor, last);
}

static int send_and_await(struct case_run *run, const struct intent_plan *like, struct probes probes)
{
    struct intent_plan *plan = ARENA_NEW(run->context.run->arena, struct intent_plan);
    bool by_events = probes.count > 0 && probes.items[0].is_of_receiver;
    bool counts = probes.count > 0 && probes.items[0].kind == PROBE_EFFECTS;
    struct goal goal = goal_at_least(1);
    struct actor *actor;

    *plan = (struct intent_plan){.name = "sentinel",
                                 .subject = like->subject,
                                 .effects = like->effects,
                                 .event_effects = like->event_effects,
                                 .counts_event_effects = counts && by_events};
    if (intent_make_another(&actor, run, &run->context, plan, counts && !by_events) < 0 ||
        cause_effect(run, actor, by_events) < 0)
        return -1;
    FOR_PROBES (probe, probes) {
        struct gauge gauge = gauge_of(run, &run->context, actor, probe);

        if (gauge_can_be_read(&gauge) && (gauge_await(&gauge, &goal) < 0 || gauge_judge(&gauge, &goal) < 0))
            return -1;
        landmark_note(&gauge);
    }
    if (probes.count > 0)
        return 0;

    struct state_poll poll = state_poll_of(run, actor, NULL, is_readable);

    return state_poll_run(&poll, run->context.run->limits.settle) == PROGRESS_FAILED ? -1 : 0;
}

static void renew(struct sentinel *sentinel, const struct case_run *asker, const struct intent_plan *like,
                  struct probes probes)
{
    enum { TRIES = 6 };

    sentinel->started = clock_monotonic();
    for (size_t try = 0; try < TRIES && (try == 0 || sentinel->finding.is_worth_another_try); try++) {
        /* What turned it away twice may be kontrak's own load, which passes. */
        if (try >= 2 && sentinel->finding.met_noise)
            task_sleep(ldexp(0.05, (int)try));

        struct case_run run = case_run_aside(asker);

        send_and_await(&run, like, probes);
        arena_free(sentinel->finding.arena);
        sentinel->finding = finding_new(arena_new());
        finding_copy(&sentinel->finding, &run.context.finding);
        arena_free(run.context.arena);
    }
}

int sentinel_request(struct case_run *run, const struct actor *like, struct probes probes)
{
    struct sentinel *sentinel =
        find(run, like->plan->subject.section, probes.count > 0 ? probes.items[0].request : NULL);
    struct finding *finding = &run->context.finding;
    double asked = clock_monotonic();

    semaphore_acquire(&sentinel->sending);
    if (sentinel->started < asked)
        renew(sentinel, run, like->plan, probes);
    semaphore_release(&sentinel->sending);
    if (sentinel->finding.verdict == VERDICT_PASS)
        return 0;
    finding_copy(finding, &sentinel->finding);
    finding->is_worth_another_try = false;
    finding->fix = NULL;
    return finding_unsure(finding, "the sentinel request failed: %s", sentinel->finding.message);
}
