#include "check_run.h"

#include "kontrak/judges/judge.h"
#include "kontrak/runtime/claim.h"

enum { CASES_AT_ONCE = 8, MAX_HELPING_TASKS = 256, MAX_EVIDENCE = 200 };

/* What a script caused, which is played once and shared by the checks that name it. */
struct recording {
    struct semaphore making;
    struct arena *arena; /* NULL until it has been made */
    struct finding finding;
    struct history history;
};

struct casework {
    struct check_run *check;
    size_t next;
};

void finding_merge(struct finding *into, const struct finding *other)
{
    bool lacked_probe = into->lacked_probe || other->lacked_probe;

    if (other->verdict > into->verdict || (into->verdict == VERDICT_SKIP && !into->message))
        finding_copy(into, other);
    into->lacked_probe = lacked_probe;
}

void runner_init(struct runner *runner, const struct plan *plan, struct run *run)
{
    *runner = (struct runner){
        run, .recordings = ARENA_ARRAY(run->arena, struct recording, plan->compiler.script_count)};
}

static void release_arena(void *arena)
{
    arena_free(arena);
}

static const struct recording *recall(const struct check_run *asker, const struct script *script)
{
    struct recording *recording = &asker->runner->recordings[script->number];

    recording->making.capacity = 1;
    semaphore_acquire(&recording->making);
    if (!recording->arena) {
        struct check_run making = *asker;

        recording->history.arena = recording->arena = arena_new();
        arena_defer(asker->runner->run->arena, release_arena, recording->arena);
        making.script = script;
        making.finding = finding_new(recording->arena);
        making.history = &recording->history;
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
    finding->is_worth_another_try = false;
    if (is_control && !finding->is_of_control)
        finding->message = arena_printf(finding->arena, "the control failed: %s", recording->finding.message);
    finding->verdict = VERDICT_INCONCLUSIVE;
    return -1;
}

static void judge(const struct check_run *check, const struct history *history, struct finding *finding)
{
    const struct script *script = check->script;
    struct judge_input input = {.history = history,
                                .contract = check->runner->run->contract,
                                .retry = script->retry,
                                .section = script->subject.section,
                                .sender_signature = check->runner->run->sender_signature,
                                .finding = finding};

    if (script->judge && finding->verdict == VERDICT_PASS)
        judge_run(script->judge, &input);
    history_doubt(history, finding);
    if (finding->verdict > VERDICT_PASS && finding->evidence_count > 0)
        finding->decisive = finding->evidence[finding->evidence_count - 1]->id;
    FOR_EVIDENCE (move, history)
        if (finding->evidence_count < MAX_EVIDENCE && finding->verdict != VERDICT_SKIP &&
            !input.has_chosen_evidence)
            finding_cite(finding, move->exchange);
}

static void name_case(struct finding *finding, const struct script_case *the_case)
{
    if (the_case->title && finding->verdict > VERDICT_PASS)
        finding->message = arena_printf(finding->arena, "%s (%s)", finding->message, the_case->title);
}

/* Whether it came to a verdict that stands. */
static bool try_case(struct check_run *check, const struct script_case *the_case, bool is_last_try)
{
    struct case_run run = {case_context_new(check->runner->run), &check->runner->common, check->script,
                           the_case, .activity = check->activity};
    struct finding *finding = &run.context.finding;

    case_run_play(&run);

    bool stands = is_last_try || finding->verdict == VERDICT_PASS || !finding->is_worth_another_try;

    if (stands) {
        judge(check, &run.history, finding);
        name_case(finding, the_case);
        finding_merge(&check->finding, finding);
        if (check->history)
            history_add_all(check->history, &run.history);
        else if (finding->verdict == VERDICT_PASS)
            claims_keep(&run, check->job);
    }
    arena_free(run.context.arena);
    return stands;
}

static void work_on_cases(void *argument)
{
    struct casework *work = argument;
    struct check_run *check = work->check;
    const struct script *script = check->script;
    size_t tries = script_tries(script);

    while (work->next < script->case_count * script->rounds && check->finding.verdict != VERDICT_FAIL &&
           !task_is_interrupted()) {
        const struct script_case *the_case = &script->cases[work->next++ % script->case_count];

        for (size_t try = 1; !try_case(check, the_case, try == tries); try++)
            continue;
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

    *check->activity = "waiting for a shared recording";
    make_recordings(check, all.arena);
    for (size_t i = 0; i < check->script->use_count; i++) {
        const struct recording *recording = recall(check, check->script->uses[i]);

        if (trouble.verdict == VERDICT_PASS)
            inherit_trouble(&trouble, recording, false);
        if (check->script->judge)
            history_add_all(&all, &recording->history);
    }
    judge(check, &all, &check->finding);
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
        name_case(finding, claim->the_case);
        if (job->part_count > 1 && claim->actor->plan->subject.name)
            finding->message =
                arena_printf(finding->arena, "%s: %s", claim->actor->plan->subject.name, finding->message);
        if (finding->evidence_count > 0)
            finding->decisive = finding->evidence[finding->evidence_count - 1]->id;
        /* What led to it. */
        for (size_t j = 0; j < claim->evidence.evidence_count; j++)
            finding_cite(finding, claim->evidence.evidence[j]);
        finding_merge(&job->finding, finding);
    }
}
