#include "kontrak/runtime/claim.h"

#include "kontrak/runtime/counter.h"
#include "kontrak/runtime/downstream.h"
#include "kontrak/runtime/fan_out.h"
#include "kontrak/runtime/hooks.h"
#include "kontrak/runtime/landmark.h"

#include <math.h>
#include <string.h>

enum { READINGS_AT_ONCE = 16, KEPT_EVIDENCE = 2 };

void claim_make(struct case_run *run, const struct step *step, const struct gauge *gauge,
                const struct goal *goal)
{
    struct claim *claim = ARENA_NEW(run->context.arena, struct claim);

    *claim = (struct claim){step, gauge->actor, *gauge, *goal,
                            .depends_on_timing = case_run_depends_on_timing(run)};
    ARENA_PUSH(run->context.arena, run->claims, run->claim_count, claim);
}

static bool is_touched(const struct claim *claim, const struct step *step)
{
    const struct probe *probe = claim->gauge.probe;

    /* There is no telling whose effects those two count, or on whose behalf a race acts. */
    if (probe->is_in_place || probe->is_shared || step->has_members)
        return true;
    return strcmp(claim->actor->plan->name, step->intent->name) == 0;
}

void claims_withdraw(struct case_run *run, const struct step *step)
{
    size_t kept = 0;

    for (size_t i = 0; i < run->claim_count; i++)
        if (!step->intent || !is_touched(run->claims[i], step))
            run->claims[kept++] = run->claims[i];
    run->claim_count = kept;
}

void claims_keep(struct case_run *run, void *owner)
{
    struct run *whole = run->context.run;
    struct arena *arena = run->common->arena;
    struct exchange *outlines[KEPT_EVIDENCE] = {0};

    for (size_t i = 0; run->claim_count > 0 && i < run->context.finding.evidence_count && i < KEPT_EVIDENCE;
         i++)
        outlines[i] = exchange_outline(run->context.finding.evidence[i], run->context.arena);
    for (size_t i = 0; i < run->claim_count; i++) {
        const struct claim *made = run->claims[i];
        struct claim *claim = ARENA_NEW(arena, struct claim);
        struct gauge gauge = gauge_lasting(arena, &made->gauge);

        *claim = (struct claim){.step = made->step,
                                .actor = gauge.actor,
                                .gauge = gauge,
                                .goal = {NULL, made->goal.least, made->goal.most},
                                .depends_on_timing = made->depends_on_timing,
                                .owner = owner,
                                .script = run->script,
                                .the_case = run->plan,
                                .writes = whole->writes,
                                .finding = finding_new(arena)};
        claim->evidence = finding_new(arena);
        for (size_t j = 0; j < KEPT_EVIDENCE; j++)
            finding_cite(&claim->evidence, outlines[j]);
        if (claim->gauge.probe->is_shared)
            counter_of(run, claim->gauge.probe)->claim = claim;
        ARENA_PUSH(arena, run->common->claims, run->common->claim_count, claim);
    }
}

static void explain(struct finding *finding, const struct claim *claim, const struct run *run)
{
    if (finding->verdict != VERDICT_FAIL) {
        finding->message = arena_printf(finding->arena, "at the final reading, %s", finding->message);
    } else if (claim->gauge.probe->is_shared && run->writes != claim->writes) {
        finding_set(finding, VERDICT_INCONCLUSIVE,
                    "the counter ended at another total than the run had earned; let effects go by ${ref} to "
                    "tell whose they are");
    } else {
        if (!finding->fix)
            finding->fix = claim->step->fix;
        finding->message = arena_printf(finding->arena, "%s, as the final reading showed",
                                        claim->step->says ? claim->step->says : finding->message);
    }
}

static int read_again(struct case_run *run, struct claim *claim)
{
    struct gauge *gauge = &claim->gauge;
    const struct value *drain = value_at(run->context.run->contract, "hooks.drain");

    gauge->run = run;
    gauge->context = &run->context;
    if (gauge->probe->is_shared && counter_of(run, gauge->probe)->claim != claim)
        return 0;
    if (template_mentions(drain, "ref") && hook_drain(&run->context, claim->actor->intent) < 0)
        return -1;
    if (gauge_await(gauge, &claim->goal) < 0 || gauge_judge(gauge, &claim->goal) < 0)
        return -1;
    return gauge->count == 0 ? landmarks_confirm_zero(gauge) : 0;
}

static int read_one(struct case_context *context, size_t index, void *argument)
{
    struct common_ground *common = argument;
    struct claim *claim = common->claims[index];
    struct case_run run = {
        .context = case_context_new(context->run), .common = common, .script = claim->script};

    run.history.arena = run.context.arena;
    if (read_again(&run, claim) < 0) {
        explain(&run.context.finding, claim, context->run);
        downstream_cite(&claim->evidence, claim->actor);
        finding_copy(&claim->finding, &run.context.finding);
    }
    arena_free(run.context.arena);
    return 0;
}

static void await_late_effects(struct case_context *context, const struct common_ground *common)
{
    const struct limits *limits = &context->run->limits;
    const struct claim *named = NULL;
    double latest = 0;

    for (size_t i = 0; i < common->claim_count; i++) {
        latest = fmax(latest, common->claims[i]->actor->last_acted);
        if (!common->claims[i]->gauge.probe->is_in_place)
            named = common->claims[i];
    }
    if (named && hook_can_drain(context->run) && hook_drain(context, named->actor->intent) == 0)
        return;
    task_sleep(latest + fmin(limits->settle, limits->max_wait) - clock_monotonic());
}

void claims_read_again(struct common_ground *common, struct run *run)
{
    if (common->claim_count == 0)
        return;

    struct case_context context = case_context_new(run);

    await_late_effects(&context, common);
    fan_out(&context, common->claim_count, READINGS_AT_ONCE, read_one, common);
    arena_free(context.arena);
}
