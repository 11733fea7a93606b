/* The end of a history: it is polled for `limits.settle` until every rule holds, and that must last for
 * `limits.quiet`. */
#include "trail.h"

#include "kontrak/mock/dependencies.h"
#include "kontrak/runtime/hooks.h"

static struct ruling ruling_of(const struct finding *finding)
{
    struct ruling ruling = {finding->verdict, .message = finding->message, .expected = finding->expected,
                            .actual = finding->actual};

    if (finding->evidence_count > 0)
        ruling.decisive = finding->evidence[finding->evidence_count - 1];
    return ruling;
}

/* Takes what stopped the case, so that it can go on. */
static struct ruling take_trouble(struct case_context *context)
{
    struct ruling trouble = ruling_of(&context->finding);

    context->finding = finding_new(context->arena);
    return trouble;
}

static struct ruling play_invariant(struct case_run *run, const struct invariant *invariant)
{
    for (size_t i = 0; i < invariant->steps.count; i++) {
        const struct step *step = invariant->steps.items[i];

        if (step->kind->run(run, step) == 0)
            continue;

        struct ruling ruling = take_trouble(&run->context);

        ruling.message = arena_printf(
            run->context.arena, "the invariant %s %s: %s", invariant->name,
            ruling.verdict == VERDICT_FAIL ? "does not hold" : "could not be judged", ruling.message);
        return ruling;
    }
    return (struct ruling){.verdict = VERDICT_PASS};
}

static struct ruling judge_invariants(struct trail *trail)
{
    struct case_run *run = trail->run;
    struct ruling worst = {.verdict = VERDICT_SKIP};
    size_t claim_count = run->claim_count;

    for (size_t i = 0; i < run->plan->invariant_count && worst.verdict != VERDICT_FAIL; i++) {
        if (run->plan->invariants[i].intent != trail->actor->plan || !trail->actor->has_resource)
            continue;

        struct ruling ruling = play_invariant(run, &run->plan->invariants[i]);

        if (ruling.verdict > worst.verdict)
            worst = ruling;
    }
    run->claim_count = claim_count;
    return worst;
}

static bool matters(enum rule rule, unsigned hasty)
{
    return hasty == 0 || (hasty & RULE_BIT(rule));
}

/* There is nothing to wait for in a definite failure. */
static bool all_hold(const struct trail *trail, unsigned hasty)
{
    for (enum rule rule = 0; rule < RULE_COUNT; rule++)
        if (matters(rule, hasty) && trail->rulings[rule].verdict > VERDICT_PASS &&
            !trail->rulings[rule].is_definite)
            return false;
    return true;
}

static bool is_hopeless(const struct trail *trail, unsigned hasty)
{
    for (enum rule rule = 0; rule < RULE_COUNT; rule++)
        if ((hasty & RULE_BIT(rule)) && trail->rulings[rule].is_definite)
            return true;
    return false;
}

/* What is broken whatever the end stays so. Nothing else is judged. */
static void give_up(struct trail *trail, struct ruling trouble)
{
    trouble.verdict = VERDICT_INCONCLUSIVE;
    for (enum rule rule = 0; rule < RULE_COUNT; rule++)
        if (!trail->rulings[rule].is_definite)
            trail->rulings[rule] = trouble;
}

static void judge_unfinished(struct trail *trail, struct ruling trouble)
{
    rules_judge(trail, NULL);
    give_up(trail, trouble);
}

static void judge_once(struct trail *trail, unsigned hasty, bool is_last)
{
    trail->rulings[RULE_INVARIANTS] = (struct ruling){.verdict = VERDICT_SKIP};
    if (ending_read(trail) < 0) {
        judge_unfinished(trail, take_trouble(&trail->run->context));
        return;
    }
    rules_judge(trail, &trail->ending);
    if (matters(RULE_INVARIANTS, hasty) && !is_hopeless(trail, hasty) && (is_last || all_hold(trail, hasty)))
        trail->rulings[RULE_INVARIANTS] = judge_invariants(trail);
}

static int await_end(struct trail *trail, unsigned hasty)
{
    struct case_context *context = &trail->run->context;
    struct polling polling = polling_start(context, trail->settle);
    bool has_held = false, has_drained = false;

    for (;;) {
        /* A reading that began before the time was up does not count against the target. */
        bool is_last = case_clock(context) >= polling.deadline;

        judge_once(trail, hasty, is_last);
        if (is_hopeless(trail, hasty))
            return finding_unsure(&context->finding, "another rule was broken first");
        if (all_hold(trail, hasty) && has_held)
            return 0;
        has_held = all_hold(trail, hasty);
        if (!has_held && is_last)
            return polling_ran_in_full(&polling);
        if (!has_drained && hook_drain(context, trail->actor->intent) < 0)
            return -1;
        has_drained = true;
        if (has_held ? case_sleep(context, context->run->limits.quiet) < 0
                     : !polling_goes_on(&polling) && case_interrupted(context) < 0)
            return -1;
    }
}

/* A key need not outlive its ttl. */
static bool outlasts_keys(const struct trail *trail)
{
    const struct value *ttl = value_at(trail->topic->operation, "idempotency.ttl");

    FOR_RECORDS (first, trail)
        if (ttl && first->entry->kind != MOVE_EVENT && trail_last(trail, first->entry) != first &&
            trail_last(trail, first->entry)->exchange->finished - first->exchange->started >
                value_seconds(ttl))
            return true;
    return false;
}

static int settle(struct trail *trail, unsigned hasty)
{
    if (retry_all(trail) < 0) {
        rules_judge(trail, NULL);
        return -1;
    }
    if (await_end(trail, hasty) < 0)
        return -1;
    if (all_hold(trail, hasty) || !rules_turn_on_shadow(trail))
        return 0;
    return retry_shadowed(trail) < 0 ? -1 : await_end(trail, hasty);
}

static void keep_as_evidence(struct trail *trail, struct exchange *exchange)
{
    if (exchange)
        history_add(&trail->run->history,
                    (struct move){exchange, trail->actor->intent->ref, .is_admitted = true});
}

static const char *why_unfit(const struct trail *trail)
{
    const struct dependencies *dependencies = trail->run->context.run->dependencies;

    if (dependencies && dependencies->has_overflowed)
        return "more calls came to the dependencies than kontrak keeps";
    if (trail->is_overfull)
        return "the history has too many requests to judge";
    FOR_RECORDS (each, trail)
        if (each->exchange->unread)
            return each->exchange->unread;
    return outlasts_keys(trail) ? "the history took longer than idempotency.ttl" : NULL;
}

void trail_settle(struct trail *trail, unsigned hasty)
{
    struct case_context *context = &trail->run->context;
    struct finding of_steps = context->finding;

    context->finding = finding_new(context->arena);
    if (of_steps.verdict != VERDICT_PASS)
        judge_unfinished(trail, ruling_of(&of_steps));
    else if (settle(trail, hasty) < 0)
        give_up(trail, take_trouble(context));
    for (enum rule rule = 0; rule < RULE_COUNT && why_unfit(trail); rule++)
        trail->rulings[rule] = (struct ruling){VERDICT_INCONCLUSIVE, .message = why_unfit(trail)};
    keep_as_evidence(trail, trail->ending.exchange);
    for (size_t i = 0; i < trail->ending.count_count; i++)
        keep_as_evidence(trail, trail->ending.counts[i].exchange);
    context->finding = of_steps;
}
