#include "perform.h"

#include "kontrak/base/clock.h"
#include "kontrak/judges/judge.h"
#include "script.h"

enum { CASES_AT_ONCE = 8, MAX_HELPING_TASKS = 256, MAX_EVIDENCE = 200 };

/* A recording, made once for a subject and shared by the checks that name it. */
struct memo {
    const struct value *script, *section;
    bool is_witness;
    struct semaphore making;
    struct arena *arena; /* NULL until it has been made */
    double started;
    struct finding finding;
    struct recording recording;
};

struct casework {
    struct performance *performance;
    const struct value *cases;
    size_t next;
};

void finding_merge(struct finding *into, const struct finding *other)
{
    bool lacked_probe = into->lacked_probe || other->lacked_probe;

    if (other->verdict > into->verdict || (into->verdict == VERDICT_SKIP && !into->message))
        finding_copy(into, other);
    into->lacked_probe = lacked_probe;
}

static void release_memo(void *argument)
{
    struct memo *memo = argument;

    arena_free(memo->arena);
}

static struct memo *find_memo(struct performer *performer, const struct value *script,
                              const struct value *section, bool is_witness)
{
    struct arena *arena = performer->run->arena;

    for (size_t i = performer->memo_count; i-- > 0;) {
        struct memo *memo = performer->memos[i];

        if (memo->script == script && memo->section == section && memo->is_witness == is_witness)
            return memo;
    }
    struct memo *memo = ARENA_NEW(arena, struct memo);

    *memo = (struct memo){script, section, is_witness, .making = {.capacity = 1}};
    arena_defer(arena, release_memo, memo);
    ARENA_PUSH(arena, performer->memos, performer->memo_count, memo);
    return memo;
}

/* A witness is made anew unless one began after it was asked for, so that all who wait share the next. The
 * result holds until the caller's next wait. */
static const struct memo *recall(const struct performance *asker, const struct value *name, bool is_witness)
{
    struct performer *performer = asker->performer;
    const struct value *script = value_get_bytes(performer->plan->catalogue.recordings, value_bytes(name));
    double asked = is_witness ? clock_monotonic() : 0;

    if (!script)
        return NULL;
    struct memo *memo = find_memo(performer, script, asker->subject.section, is_witness);

    semaphore_acquire(&memo->making);
    if (!memo->arena || memo->started < asked) {
        struct performance making = *asker;

        arena_free(memo->arena);
        memo->arena = arena_new();
        memo->started = clock_monotonic();
        memo->recording = (struct recording){.arena = memo->arena};
        making.script = script;
        making.finding = finding_new(memo->arena);
        making.recording = &memo->recording;
        if (script_check_needs(&making.finding, performer->plan, script, making.subject) == 0)
            perform(&making);
        memo->finding = making.finding;
    }
    semaphore_release(&memo->making);
    return memo;
}

static int inherit_trouble(struct finding *finding, const struct memo *memo, const char *role)
{
    if (!memo)
        return finding_unsure(finding, "the check names a recording that does not exist");
    if (memo->finding.verdict <= VERDICT_PASS)
        return 0;
    finding_copy(finding, &memo->finding);
    finding->is_worth_another_try = false;
    if (role && !finding->is_of_control)
        finding->message = arena_printf(finding->arena, "the %s failed: %s", role, memo->finding.message);
    finding->verdict = VERDICT_INCONCLUSIVE;
    return -1;
}

static int witness(struct stage *stage)
{
    struct performance asker = {
        .performer = (struct performer *)stage->host, .subject = stage->subject, .activity = stage->activity};
    const struct value *control = value_get(stage->script, "control");

    return control ? inherit_trouble(&stage->context.finding, recall(&asker, control, true), "witness") : 0;
}

void performer_init(struct performer *performer, const struct plan *plan, struct run *run)
{
    *performer = (struct performer){.host = {.witness = witness}, .plan = plan, .run = run};
}

static void run_judge(const struct performance *performance, const struct recording *recording,
                      struct finding *finding)
{
    const struct value *judge = value_get(performance->script, "judge");
    const struct value *contract = performance->performer->run->contract;
    const struct value *about = value_get_bytes(contract, value_bytes(value_get(performance->script, "for")));
    struct judge_input input = {.recording = recording,
                                .contract = contract,
                                .retry = value_get(about, "retry"),
                                .section = performance->subject.section,
                                .sender_signature = performance->performer->run->sender_signature,
                                .finding = finding};

    if (judge && finding->verdict == VERDICT_PASS)
        judge_run(judge, &input);
    recording_doubt(recording, finding);
    if (finding->verdict > VERDICT_PASS && finding->evidence_count > 0)
        finding->decisive = finding->evidence[finding->evidence_count - 1]->id;
    FOR_ENTRIES (entry, recording)
        if (finding->evidence_count < MAX_EVIDENCE && finding->verdict != VERDICT_SKIP &&
            !input.has_chosen_evidence)
            finding_cite(finding, entry->exchange);
}

static bool is_plain_scenario(const struct performance *performance)
{
    return !performance->recording && script_is_plain(performance->script);
}

/* Whether it came to a verdict that stands. */
static bool try_case(struct performance *performance, const struct value *the_case, bool is_last_try)
{
    struct stage stage = {.context = case_context_new(performance->performer->run),
                          .host = &performance->performer->host,
                          .script = performance->script,
                          .is_plain_scenario = is_plain_scenario(performance),
                          .subject = performance->subject,
                          .the_case = the_case,
                          .activity = performance->activity};
    struct finding *finding = &stage.context.finding;
    const char *title = value_text(value_get(the_case, "title"));

    stage_play(&stage);
    bool stands = is_last_try || finding->verdict == VERDICT_PASS || !finding->is_worth_another_try;

    if (stands) {
        run_judge(performance, &stage.recording, finding);
        if (title && finding->verdict > VERDICT_PASS)
            finding->message = arena_printf(finding->arena, "%s (%s)", finding->message, title);
        finding_merge(&performance->finding, finding);
        if (performance->recording)
            recording_add_all(performance->recording, &stage.recording);
    }
    arena_free(stage.context.arena);
    return stands;
}

static void work_on_cases(void *argument)
{
    struct casework *work = argument;
    struct performance *performance = work->performance;
    /* What a user asked to be sent is sent once. */
    size_t tries = is_plain_scenario(performance) ? 1 : MAX_TRIES;

    while (work->next < work->cases->count && performance->finding.verdict != VERDICT_FAIL) {
        const struct value *the_case = work->cases->items[work->next++];

        for (size_t try = 1; !try_case(performance, the_case, try == tries); try++)
            continue;
    }
}

static void perform_cases(struct performance *performance)
{
    struct performer *performer = performance->performer;
    struct arena *arena = arena_new();
    struct casework work = {
        performance, script_cases(arena, performer->plan, performance->script, performance->subject), 0};
    struct task_group helpers = {0};
    size_t helper_count = 0;

    if (value_count(work.cases) == 0) {
        finding_set(&performance->finding, work.cases ? VERDICT_SKIP : VERDICT_INCONCLUSIVE, "%s",
                    work.cases ? "there is nothing to try" : "the check names no known generator of cases");
        arena_free(arena);
        return;
    }
    for (; !performance->is_alone && helper_count + 1 < work.cases->count &&
           helper_count + 1 < CASES_AT_ONCE && performer->helping_tasks < MAX_HELPING_TASKS;
         helper_count++, performer->helping_tasks++)
        task_spawn(&helpers, work_on_cases, &work);
    performance->finding.verdict = VERDICT_SKIP;
    work_on_cases(&work);
    task_group_wait(&helpers, 0);
    performer->helping_tasks -= helper_count;
    arena_free(arena);
}

struct errand {
    const struct performance *asker;
    const struct value *name;
};

static void run_errand(void *argument)
{
    const struct errand *errand = argument;

    recall(errand->asker, errand->name, false);
}

/* Recordings that take long, as a sender's do, are made side by side. */
static void make_recordings(struct performance *performance, struct arena *arena)
{
    struct performer *performer = performance->performer;
    struct task_group helpers = {0};
    size_t helper_count = 0;

    FOR_ITEMS (name, value_get(performance->script, "uses")) {
        if (performance->is_alone || performer->helping_tasks >= MAX_HELPING_TASKS)
            break;
        struct errand *errand = ARENA_NEW(arena, struct errand);

        *errand = (struct errand){performance, name};
        task_spawn(&helpers, run_errand, errand);
        helper_count++, performer->helping_tasks++;
    }
    task_group_wait(&helpers, 0);
    performer->helping_tasks -= helper_count;
}

static void judge_recordings(struct performance *performance)
{
    struct recording all = {.arena = arena_new()};
    struct finding trouble = finding_new(all.arena);

    *performance->activity = "waiting for a shared recording";
    make_recordings(performance, all.arena);
    FOR_ITEMS (name, value_get(performance->script, "uses")) {
        const struct memo *memo = recall(performance, name, false);

        if (trouble.verdict == VERDICT_PASS)
            inherit_trouble(&trouble, memo, NULL);
        if (memo && value_get(performance->script, "judge"))
            recording_add_all(&all, &memo->recording);
    }
    run_judge(performance, &all, &performance->finding);
    /* A fault that showed stands, but a recording that was cut short clears nothing. */
    if (trouble.verdict != VERDICT_PASS && performance->finding.verdict != VERDICT_FAIL)
        finding_copy(&performance->finding, &trouble);
    arena_free(all.arena);
}

void perform(struct performance *performance)
{
    const struct value *control = value_get(performance->script, "control");

    *performance->activity = "waiting for its control";
    if (control && inherit_trouble(&performance->finding, recall(performance, control, false), "control") < 0)
        performance->finding.is_of_control = true;
    else if (value_get(performance->script, "steps"))
        perform_cases(performance);
    else
        judge_recordings(performance);
}
