#include "check_run.h"
#include "case_tries.h"

#include "kontrak/runtime/claim.h"

#include <string.h>

enum { CASES_AT_ONCE = 8, MAX_HELPING_TASKS = 256 };

/* What a script caused, which is played once and shared by the checks that name it. */
struct recording {
    struct semaphore making;
    struct arena *arena; /* NULL until it has been made */
    struct finding finding;
    bool is_judged; /* or it is only a control, and its history is not kept */
    struct history history;
};

struct casework {
    struct check_run *check;
    size_t next;
};

static int gravity(const struct finding *finding)
{
    return 2 * (int)finding->verdict - (finding->is_only_warning ? 1 : 0);
}

void finding_merge(struct finding *into, const struct finding *other)
{
    struct finding before = *into;

    if (gravity(other) > gravity(into) || (into->verdict == VERDICT_SKIP && !into->message))
        finding_copy(into, other);
    else if (other->verdict == VERDICT_FAIL && other->evidence_count > 0 &&
             into->evidence_count < MAX_EVIDENCE)
        finding_cite(into, other->evidence[0]);
    finding_add_cases(into, &before);
    finding_add_cases(into, other);
    into->rests_on_responses = before.rests_on_responses || other->rests_on_responses;
    if (into->verdict == VERDICT_PASS)
        into->met_noise = before.met_noise || other->met_noise;
    else if (before.verdict == VERDICT_FAIL && other->verdict == VERDICT_FAIL)
        into->met_noise = before.met_noise && other->met_noise;
}

static void put_subject_first(struct arena *arena, struct broken_case *cases, size_t count,
                              const char *subject)
{
    for (size_t i = 0; i < count; i++)
        cases[i].name = *cases[i].name ? arena_printf(arena, "%s: %s", subject, cases[i].name) : subject;
}

void finding_name_subject(struct finding *finding, const char *subject)
{
    put_subject_first(finding->arena, finding->broken, finding->broken_count, subject);
    put_subject_first(finding->arena, finding->unjudged, finding->unjudged_count, subject);
    if (finding->verdict > VERDICT_PASS && !finding->is_of_control && !finding->probe_to_add)
        finding->message = arena_printf(finding->arena, "%s: %s", subject, finding->message);
}

void runner_init(struct runner *runner, const struct plan *plan, struct run *run)
{
    struct arena *arena = arena_new();
    size_t checks = 0;

    *runner =
        (struct runner){run,
                        {.arena = arena},
                        .recordings = ARENA_ARRAY(arena, struct recording, plan->compiler.script_count)};
    for (size_t i = 0; i < plan->compiler.script_count; i++) {
        const struct script *script = plan->compiler.scripts[i];

        checks += script->unmet.verdict == VERDICT_PASS;
        for (size_t j = 0; j < script->use_count; j++)
            runner->recordings[script->uses[j]->number].is_judged |= script->judge != NULL;
    }
    runner->memory = memory_plan_new(run, checks);
}

void runner_close(struct runner *runner)
{
    arena_free(runner->common.arena);
    *runner = (struct runner){.run = runner->run};
}

static const struct recording *recall(const struct check_run *asker, const struct script *script)
{
    struct recording *recording = &asker->runner->recordings[script->number];

    recording->making.capacity = 1;
    semaphore_acquire(&recording->making);
    if (!recording->arena) {
        struct check_run making = *asker;

        recording->history.arena = recording->arena = arena_within(asker->runner->common.arena);
        making.script = script;
        making.finding = finding_new(recording->arena);
        making.history = recording->is_judged ? &recording->history : NULL;
        if (script->unmet.verdict == VERDICT_PASS)
            check_run_play(&making);
        recording->finding = making.finding;
    }
    semaphore_release(&recording->making);
    return recording;
}

static int inherit_trouble(struct finding *finding, const struct recording *recording, bool is_control)
{
    if (recording->finding.verdict <= VERDICT_PASS)
        return 0;
    finding_copy(finding, &recording->finding);
    finding->is_worth_another_try = finding->is_only_warning = false;
    finding->broken_count = finding->unjudged_count = 0;
    finding->fix = NULL;
    if (is_control && !finding->is_of_control)
        finding->message = arena_printf(finding->arena, "the control failed: %s", recording->finding.message);
    finding->verdict = VERDICT_INCONCLUSIVE;
    finding_add_unjudged(finding, "", finding->message);
    return -1;
}

static void work_on_cases(void *argument)
{
    struct casework *work = argument;
    struct check_run *check = work->check;
    const struct script *script = check->script;

    while (work->next < script->case_count * script->rounds && !task_is_interrupted()) {
        size_t round = work->next / script->case_count;
        const struct script_case *the_case = &script->cases[work->next++ % script->case_count];

        /* Every case is played, but one that has failed needs no more rounds. */
        if (!finding_has_broken(&check->finding, the_case->title ? the_case->title : ""))
            case_play(check, the_case, round);
    }
}

/* A user's cases may share whatever the target has, so they take turns. */
static void play_cases(struct check_run *check)
{
    struct runner *runner = check->runner;
    size_t count = check->script->case_count * check->script->rounds, helper_count = 0;
    bool takes_turns = check->is_alone || !check->script->is_built_in;
    struct casework work = {check, 0};
    struct task_group helpers = {0};

    if (count == 0) {
        finding_set(&check->finding, VERDICT_SKIP, "there is nothing to try");
        return;
    }
    while (!takes_turns && helper_count + 1 < count && helper_count + 1 < CASES_AT_ONCE &&
           runner->helping_tasks < MAX_HELPING_TASKS) {
        task_spawn(&helpers, work_on_cases, &work);
        helper_count++;
        runner->helping_tasks++;
    }
    check->finding.verdict = VERDICT_SKIP;
    work_on_cases(&work);
    task_group_wait(&helpers, 0);
    runner->helping_tasks -= helper_count;
    if (work.next < count && check->finding.verdict != VERDICT_FAIL)
        finding_set(&check->finding, VERDICT_INCONCLUSIVE, "the run was interrupted");
}

struct errand {
    const struct check_run *asker;
    const struct script *script;
};

static void run_errand(void *argument)
{
    const struct errand *errand = argument;

    recall(errand->asker, errand->script);
}

/* Recordings that take long, as a sender's do, are made side by side. */
static void make_recordings(struct check_run *check, struct arena *arena)
{
    struct runner *runner = check->runner;
    struct task_group helpers = {0};
    size_t count = 0;

    while (count < check->script->use_count && !check->is_alone &&
           runner->helping_tasks < MAX_HELPING_TASKS) {
        struct errand *errand = ARENA_NEW(arena, struct errand);

        *errand = (struct errand){check, check->script->uses[count++]};
        task_spawn(&helpers, run_errand, errand);
        runner->helping_tasks++;
    }
    task_group_wait(&helpers, 0);
    runner->helping_tasks -= count;
}

static void judge_recordings(struct check_run *check)
{
    struct history all = {.arena = arena_new()};
    struct finding trouble = finding_new(all.arena);
    bool met_noise = false;

    *check->activity = "waiting for a shared recording";
    make_recordings(check, all.arena);
    for (size_t i = 0; i < check->script->use_count; i++) {
        const struct recording *recording = recall(check, check->script->uses[i]);

        met_noise |= recording->finding.met_noise;
        if (trouble.verdict == VERDICT_PASS)
            inherit_trouble(&trouble, recording, false);
        if (check->script->judge)
            history_add_all(&all, &recording->history);
    }
    check_judge(check, &all, &check->finding);
    finding_name_case(&check->finding, NULL, NULL);
    check->finding.met_noise = met_noise && check->finding.verdict == VERDICT_PASS;
    /* A fault that showed stands, but a recording that was cut short clears nothing. */
    if (trouble.verdict != VERDICT_PASS && check->finding.verdict != VERDICT_FAIL)
        finding_copy(&check->finding, &trouble);
    arena_free(all.arena);
}

void check_run_play(struct check_run *check)
{
    const struct script *control = check->script->control;

    *check->activity = "waiting for its control";
    if (control && inherit_trouble(&check->finding, recall(check, control), true) < 0)
        check->finding.is_of_control = true;
    else if (check->script->has_steps)
        play_cases(check);
    else
        judge_recordings(check);
    memory_compact_evidence(&check->finding);
}

void runner_read_again(struct runner *runner)
{
    claims_read_again(&runner->common, runner->run);
    for (size_t i = 0; i < runner->common.claim_count; i++) {
        struct claim *claim = runner->common.claims[i];
        struct finding *finding = &claim->finding;
        struct job *job = claim->owner;

        if (finding->verdict == VERDICT_PASS)
            continue;
        /* The same symptoms as if the step's own reading had shown it. */
        finding_name_case(finding, claim->the_case, claim->depends_on_timing ? SYMPTOM_TIMING : NULL);
        if (job->part_count > 1 && claim->actor->plan->subject.name)
            finding_name_subject(finding, claim->actor->plan->subject.name);
        finding_turn_on_last(finding);
        /* What led to it. */
        for (size_t j = 0; j < claim->evidence.evidence_count; j++)
            finding_cite(finding, claim->evidence.evidence[j]);
        finding_merge(&job->finding, finding);
    }
}
