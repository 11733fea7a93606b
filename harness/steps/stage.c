#include "step.h"

#include <string.h>

/* Seconds in which the loop stood still. Gaps and rates cannot be measured across more. */
static const double LONGEST_HARMLESS_STALL = 0.5;

static int step_prepare(struct step *step)
{
    struct actor *actor;

    return actor_named(&actor, step->stage, step_text(step, "prepare"));
}

static const struct step_kind {
    const char *key;
    int (*run)(struct step *step);
    const char *activity;
} kinds[] = {
    {"send", step_send, "sending"},
    {"wait", step_wait, "pausing"},
    {"wait_for", step_wait_for, "waiting out Retry-After"},
    {"prepare", step_prepare, "setting up"},
    {"call", step_call, "calling"},
    {"deliver", step_deliver, "delivering events"},
    {"probe", step_probe, "waiting for the probe"},
    {"hook", step_hook, "running a hook"},
    {"follow", step_follow, "waiting for a change of state"},
    {"reach", step_reach, "waiting for a change of state"},
    {"storm", step_storm, "storming"},
    {"listen", step_listen, "waiting for deliveries"},
    {"signal", step_signal, "waiting for the signal to show"},
    {"log", step_log, "waiting for the log"},
    {"run", step_run, "running the client"},
    {"token", step_token, "getting a token"},
};

bool script_has_step(const struct value *script, const char *key, const char *value)
{
    FOR_ITEMS (step, value_get(script, "steps"))
        if (value ? value_is_text(value_get(step, key), value) : value_get(step, key) != NULL)
            return true;
    return false;
}

static int fill_step(struct step *step, const struct value *written)
{
    struct scope scope = stage_scope(step->stage, &step->actor->intent->scope);
    struct value *given = value_map(step->context->arena);
    struct error err = {0};

    FOR_MEMBERS (member, written) {
        const struct value *value = member->value;
        bool is_late = value_is_text(member->key, "send") || value_is_text(member->key, "expect") ||
                       value_is_text(member->key, "capture");

        if (!is_late && template_fill(&value, step->context->arena, value, &scope, &err) < 0)
            return finding_error(&step->context->finding, &err);
        if (value->type != VALUE_NULL)
            value_add(step->context->arena, given, member->key, value);
    }
    step->given = given;
    return 0;
}

static void interpret_failure(const struct step *step)
{
    struct finding *finding = &step->context->finding;
    const struct value *otherwise = step_get(step, "otherwise");

    if (finding->verdict == VERDICT_FAIL && step_text(step, "says"))
        finding->message = step_text(step, "says");
    if (finding->verdict == VERDICT_FAIL && value_is_text(otherwise, "inconclusive"))
        finding->verdict = VERDICT_INCONCLUSIVE;
    else if (finding->verdict != VERDICT_INCONCLUSIVE && value_is_text(otherwise, "stop"))
        *finding = finding_new(finding->arena);
}

static int run_step(struct stage *stage, const struct value *written)
{
    const char *intent = value_text(value_get(written, "intent"));
    struct step step = {.stage = stage, .context = &stage->context};

    if (case_interrupted(step.context) < 0 || actor_named(&step.actor, stage, intent ? intent : "main") < 0 ||
        fill_step(&step, written) < 0)
        return -1;
    for (const struct step_kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++) {
        if (!step_get(&step, kind->key))
            continue;
        *stage->activity = kind->activity;
        if (kind->run(&step) == 0)
            return 0;
        interpret_failure(&step);
        return -1;
    }
    return 0;
}

static bool uses_missing_capture(const struct stage *stage, const struct value *step,
                                 const struct value *steps)
{
    FOR_ITEMS (earlier, steps) {
        const struct value *captures = value_get(earlier, "capture");

        FOR_MEMBERS (capture, captures)
            if (template_mentions(step, capture->key->text) &&
                !intent_get(stage->actors[0]->intent, capture->key->text))
                return true;
    }
    return false;
}

static void run_finally(struct stage *stage)
{
    const struct value *steps = value_get(stage->script, "finally");
    struct finding kept = stage->context.finding;
    bool was_shielded = task_shield(true);

    FOR_ITEMS (step, steps) {
        if (stage->actor_count == 0 || uses_missing_capture(stage, step, steps) ||
            uses_missing_capture(stage, step, value_get(stage->script, "steps")))
            continue;
        stage->context.finding = finding_new(stage->context.arena);
        if (run_step(stage, step) == 0)
            continue;
        if (kept.verdict == VERDICT_PASS && (value_get(step, "expect") || value_get(step, "capture")))
            kept = stage->context.finding;
        else
            run_note(stage->context.run, "In %s, a step of finally failed: %s.",
                     value_text(value_get(stage->script, "id")), stage->context.finding.message);
    }
    stage->context.finding = kept;
    task_shield(was_shielded);
}

/* What kontrak failed to take in, or to time, is neither the target's fault nor to its credit. */
static void own_up(struct stage *stage, size_t turned_away, double stalled)
{
    const struct value *script = stage->script;
    const struct listener_trouble *trouble = &stage->context.run->listener_trouble;
    struct finding *finding = &stage->context.finding;
    bool listens = script_has_step(script, "listen", NULL);

    if (trouble->turned_away > turned_away &&
        (listens || (finding->verdict == VERDICT_FAIL && script_has_step(script, "deliver", NULL)))) {
        finding_compare(finding, NULL, NULL);
        finding_set(finding, VERDICT_INCONCLUSIVE, "kontrak could not take all that came to its listener: %s",
                    trouble->cause);
    } else if (tasks_stalled() - stalled > LONGEST_HARMLESS_STALL &&
               finding->verdict != VERDICT_INCONCLUSIVE &&
               (listens || script_has_step(script, "run", NULL) || script_has_step(script, "storm", NULL))) {
        finding_compare(finding, NULL, NULL);
        finding_set(finding, VERDICT_INCONCLUSIVE, "kontrak was too busy with large responses to keep time");
        finding->is_worth_another_try = true;
    }
}

void stage_play(struct stage *stage)
{
    size_t turned_away = stage->context.run->listener_trouble.turned_away;
    double stalled = tasks_stalled();

    stage->recording.arena = stage->context.arena;
    FOR_ITEMS (step, value_get(stage->script, "steps"))
        if (run_step(stage, step) < 0)
            break;
    own_up(stage, turned_away, stalled);
    run_finally(stage);
}
