#include "survey.h"

#include "kontrak/mock/dependencies.h"
#include "kontrak/model/dependency.h"

enum { SURVEYS_AT_ONCE = 16 };

static int survey_once(struct plan *plan, struct subject subject, struct error *err)
{
    const struct script *script;

    for (size_t i = 0; i < plan->survey_count; i++)
        if (plan->surveys[i]->subject.section == subject.section)
            return 0;
    if (dependency_routes_probed(plan->arena, subject.section)->count == 0)
        return 0;
    if (script_compile(&script, &plan->compiler, value_get(plan->catalogue.recordings, "survey"), subject,
                       true, err) < 0)
        return -1;
    ARENA_PUSH(plan->arena, plan->surveys, plan->survey_count, script);
    return 0;
}

static int survey_intents(struct plan *plan, const struct script *script, struct error *err)
{
    struct subject receiver = {NULL, value_get(plan->contract->root, "receiver")};

    if (!script || !script->traits.meets_dependencies)
        return 0;
    for (const struct script_case *each = script->cases; each < script->cases + script->case_count; each++)
        for (size_t i = 0; i < each->intent_count; i++)
            if (survey_once(plan, each->intents[i]->subject, err) < 0 ||
                (each->intents[i]->has_deliveries && survey_once(plan, receiver, err) < 0))
                return -1;
    for (size_t i = 0; i < script->use_count; i++)
        if (survey_intents(plan, script->uses[i], err) < 0)
            return -1;
    return survey_intents(plan, script->control, err);
}

int surveys_plan(struct plan *plan, struct error *err)
{
    for (const struct job *job = plan->jobs; job < plan->jobs + plan->job_count; job++)
        for (size_t i = 0; i < job->part_count; i++)
            if (survey_intents(plan, job->parts[i], err) < 0)
                return -1;
    return 0;
}

static void play(void *argument)
{
    check_run_play(argument);
}

/* This alone of a probe is not known until the run. No check has read it yet. */
static void share_anonymous(struct probes probes, const struct dependencies *dependencies)
{
    FOR_PROBES (probe, probes)
        if (probe->dependency && stand_in_named(dependencies, probe->dependency)->is_anonymous)
            ((struct probe *)probe)->is_shared = true;
}

static void make_counters(const struct script *script, const struct dependencies *dependencies)
{
    for (const struct script_case *each = script->cases; each < script->cases + script->case_count; each++) {
        for (size_t i = 0; i < each->intent_count; i++) {
            share_anonymous(each->intents[i]->effects, dependencies);
            share_anonymous(each->intents[i]->event_effects, dependencies);
        }
    }
}

void surveys_play(struct plan *plan, struct runner *runner, const char **activity)
{
    const struct dependencies *dependencies = runner->run->dependencies;
    struct check_run *checks = ARENA_ARRAY(runner->run->arena, struct check_run, plan->survey_count);
    struct task_group running = {0};
    bool has_anonymous = false;

    for (size_t i = 0; i < plan->survey_count; i++) {
        checks[i] = (struct check_run){runner, plan->surveys[i], .activity = activity,
                                       .finding = finding_new(runner->run->arena)};
        task_spawn(&running, play, &checks[i]);
        task_group_wait(&running, SURVEYS_AT_ONCE - 1);
    }
    task_group_wait(&running, 0);
    for (size_t i = 0; dependencies && i < dependencies->route_count; i++) {
        if (!dependencies->routes[i].is_anonymous)
            continue;
        has_anonymous = true;
        run_note(
            runner->run,
            "The calls to %s hold no ref or event id, so %s. Pass the ref on, as in the call's metadata, "
            "for a faster and sharper audit.",
            dependencies->routes[i].name,
            plan->selection->search ? "the search neither counted nor faulted them"
                                    : "the checks that count them ran one at a time");
    }
    for (size_t i = 0; i < plan->compiler.script_count && has_anonymous; i++)
        make_counters(plan->compiler.scripts[i], dependencies);
    for (struct job *job = plan->jobs; job < plan->jobs + plan->job_count && has_anonymous; job++)
        for (size_t i = 0; i < job->part_count; i++)
            job->is_alone |= job->parts[i]->traits.meets_dependencies;
}
