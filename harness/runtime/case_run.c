#include "kontrak/runtime/case_run.h"

#include "kontrak/runtime/claim.h"
#include "kontrak/runtime/downstream.h"
#include "kontrak/runtime/repeats.h"

/* Seconds in which the loop stood still. Gaps and rates cannot be measured across more. */
static const double LONGEST_HARMLESS_STALL = 0.5;

static void interpret_failure(struct finding *finding, const struct step *step)
{
    if (finding->verdict == VERDICT_FAIL && step->says)
        finding->message = step->says;
    if (finding->verdict == VERDICT_FAIL && !finding->fix)
        finding->fix = step->fix;
    if (finding->verdict == VERDICT_FAIL && step->otherwise == OTHERWISE_INCONCLUSIVE) {
        finding->verdict = VERDICT_INCONCLUSIVE;
    } else if (finding->verdict == VERDICT_FAIL && step->otherwise == OTHERWISE_SKIP) {
        *finding = (struct finding){finding->arena, VERDICT_SKIP, finding->message, .missing = step->lacks};
    } else if (finding->verdict != VERDICT_INCONCLUSIVE && step->otherwise == OTHERWISE_STOP) {
        *finding = finding_new(finding->arena);
    }
}

static int play_step(struct case_run *run, const struct step *step)
{
    if (case_interrupted(&run->context) < 0)
        return -1;
    *run->activity = step->kind->activity;
    if (run->observer && run->observer->before_step(run, step) < 0)
        return -1;
    if (!step->kind->only_reads)
        claims_withdraw(run, step);
    if (step->kind->run(run, step) == 0)
        return 0;
    interpret_failure(&run->context.finding, step);
    return -1;
}

static void play_steps(struct case_run *run)
{
    const struct steps *steps = &run->plan->steps;
    struct finding *finding = &run->context.finding;

    for (size_t i = 0; i < steps->count; i++) {
        if (run->repeats)
            repeats_begin_step(run, i);

        int rc = play_step(run, steps->items[i]);

        if (run->repeats)
            repeats_end_step(run, i);
        if (rc == 0)
            continue;
        if (!run->script->is_built_in && steps->count > 1 && finding->verdict == VERDICT_FAIL) {
            run->failed_step = i + 1;
            finding->message = arena_printf(finding->arena, "step %zu: %s", i + 1, finding->message);
        }
        return;
    }
}

/* A user's check has an assertion, but there may have been nothing to hold to it, as when no event was left
 * unacknowledged. */
static void doubt_empty_pass(struct case_run *run)
{
    struct finding *finding = &run->context.finding;

    if (run->script->is_built_in || run->script->has_history)
        return;
    if (finding->verdict == VERDICT_PASS && !run->has_asserted)
        finding_set(finding, VERDICT_INCONCLUSIVE,
                    "nothing was asserted, since the steps that expect something had nothing to send; add a "
                    "step that always does, such as a probe");
}

static bool can_be_played(const struct case_run *run, const struct step *step)
{
    const struct actor *actor = step->intent ? run->actors[step->intent->number] : NULL;

    FOR_ITEMS (name, step->variables)
        if (!intent_get(run->captures, name->text))
            return false;
    return !step->needs_id || (actor && intent_get(actor->intent, "id"));
}

static void play_finally(struct case_run *run)
{
    const struct steps *steps = &run->plan->finally;
    struct finding *finding = &run->context.finding, kept = *finding;
    bool was_shielded = task_shield(true);

    for (size_t i = 0; i < steps->count; i++) {
        *finding = finding_new(run->context.arena);
        if (!can_be_played(run, steps->items[i]) || play_step(run, steps->items[i]) == 0)
            continue;
        if (kept.verdict == VERDICT_PASS && steps->items[i]->can_fail_check)
            kept = *finding;
        else
            run_note(run->context.run, "In %s, a step of finally failed: %s.", run->script->id,
                     finding->message);
    }
    *finding = kept;
    task_shield(was_shielded);
}

/* What kontrak failed to take in, or to time, is neither the target's fault nor to its credit. What a log
 * holds does not depend on timing. */
static void own_up(struct case_run *run, size_t turned_away, double stalled)
{
    const struct traits *traits = &run->plan->traits;
    const struct listener_trouble *trouble = &run->context.run->listener_trouble;
    struct finding *finding = &run->context.finding;
    bool needed_listener = traits->listens || traits->meets_dependencies ||
                           (finding->verdict == VERDICT_FAIL && traits->delivers);

    if (trouble->turned_away > turned_away && needed_listener) {
        finding_compare(finding, NULL, NULL);
        finding_set(finding, VERDICT_INCONCLUSIVE, "kontrak could not take all that came to its listener: %s",
                    trouble->cause);
    } else if (tasks_stalled() - stalled - run->harmless_stall > LONGEST_HARMLESS_STALL &&
               finding->verdict != VERDICT_INCONCLUSIVE && traits->keeps_time && !traits->reads_log) {
        finding_compare(finding, NULL, NULL);
        finding_set(finding, VERDICT_INCONCLUSIVE,
                    "kontrak was too busy to keep time, with large responses or on a loaded machine");
        finding->is_worth_another_try = true;
    }
}

struct case_run case_run_aside(const struct case_run *asker)
{
    struct case_run run = {case_context_new(asker->context.run), asker->common, asker->script, asker->plan,
                           .activity = asker->activity};

    run.history.arena = run.context.arena;
    return run;
}

void case_run_play(struct case_run *run)
{
    struct arena *arena = run->context.arena;
    size_t turned_away = run->context.run->listener_trouble.turned_away;
    double stalled = tasks_stalled();

    run->history.arena = arena;
    run->actors = ARENA_ARRAY(arena, struct actor *, run->plan->intent_count);
    run->captures = intent_new(arena, run->context.run, (struct subject){0}, NULL);
    run->captures->variables = value_map(arena);
    run->given_keys = value_list(arena);
    /* A user's storm counts on a limit that no earlier check has used. */
    if (!run->script->is_built_in && run->plan->traits.storms && case_await_idle_window(&run->context) < 0)
        return;
    play_steps(run);
    doubt_empty_pass(run);
    downstream_conclude(run);
    if (run->observer)
        run->observer->after_steps(run);
    own_up(run, turned_away, stalled);
    play_finally(run);
}
