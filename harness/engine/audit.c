#include "kontrak/engine/audit.h"
#include "kontrak/engine/forecast.h"

#include "check_run.h"
#include "exploration.h"
#include "kontrak/base/character.h"
#include "kontrak/base/clock.h"
#include "kontrak/client/cleanup.h"
#include "kontrak/client/telemetry.h"
#include "kontrak/explore/search.h"
#include "kontrak/io/descriptors.h"
#include "kontrak/io/interrupt.h"
#include "kontrak/mock/dependencies.h"
#include "kontrak/mock/inbox.h"
#include "kontrak/mock/provider.h"
#include "kontrak/model/evidence.h"
#include "result.h"
#include "survey.h"

#include <curl/curl.h>

enum { JOBS_AT_ONCE = 512, PARTS_AT_ONCE = 16, TURNS = 4 };

struct audit {
    struct plan *plan;
    const struct audit_settings *settings;
    struct arena *arena;
    struct runner runner;
    struct run_facts facts;
    struct watcher **watchers;
    size_t watcher_count;
    const char *activity; /* while no check runs */
    json_t *result;
    struct error *err;
};

struct assignment {
    struct audit *audit;
    struct job *job;
    size_t next_part, failed_controls;
};

static void work_on_parts(void *argument)
{
    struct assignment *assignment = argument;
    struct job *job = assignment->job;

    while (assignment->next_part < job->part_count) {
        const struct script *script = job->parts[assignment->next_part++];
        struct check_run check = {
            &assignment->audit->runner,         script, job, job->is_alone, &job->activity,
            .finding = finding_new(arena_new())};
        struct finding *finding = &check.finding;

        if (script->subject.section || !job->watcher)
            check_run_play(&check);
        if (job->part_count > 1 && script->subject.name)
            finding_name_subject(finding, script->subject.name);
        assignment->failed_controls += finding->is_of_control ? 1 : 0;
        finding_merge(&job->finding, finding);
        arena_free(finding->arena);
    }
}

static void run_job(void *argument)
{
    struct assignment *assignment = argument;
    struct job *job = assignment->job;
    struct task_group helpers = {0};
    double started = clock_monotonic();

    job->finding.verdict = VERDICT_SKIP;
    for (size_t i = 1; i < job->part_count && i < PARTS_AT_ONCE && !job->is_alone; i++)
        task_spawn(&helpers, work_on_parts, assignment);
    work_on_parts(assignment);
    task_group_wait(&helpers, 0);
    /* With no request that works, what a watcher saw may not even be the API. */
    if (job->watcher && assignment->failed_controls == job->part_count)
        job->watcher = NULL;
    job->seconds = clock_monotonic() - started;
    job->activity = NULL;
    job->is_done = !task_is_interrupted();
}

static void run_jobs(struct audit *audit, size_t turn, bool alone)
{
    struct task_group running = {0};

    for (size_t i = 0; i < audit->plan->job_count && !task_is_interrupted(); i++) {
        struct job *job = &audit->plan->jobs[i];

        if (job->is_done || job->turn != turn || job->is_alone != alone)
            continue;
        struct assignment *assignment = ARENA_NEW(audit->arena, struct assignment);

        *assignment = (struct assignment){.audit = audit, .job = job};
        task_spawn(&running, run_job, assignment);
        task_group_wait(&running, alone ? 0 : JOBS_AT_ONCE - 1);
    }
    task_group_wait(&running, 0);
}

static void show(struct exchange *exchange, void *argument)
{
    const struct audit *audit = argument;

    if (!audit->settings->show_exchange)
        return;
    json_t *shown = evidence_of(exchange, audit->runner.run->secrets, audit->facts.started, 1);

    audit->settings->show_exchange(shown);
    json_decref(shown);
}

static void observe(struct exchange *exchange, void *argument)
{
    struct audit *audit = argument;

    for (size_t i = 0; i < audit->watcher_count && !interrupt_signal(); i++) {
        struct watcher *watcher = audit->watchers[i];
        double stalled = tasks_stalled();

        watcher_see(watcher, exchange);
        watcher->stalled += tasks_stalled() - stalled;
        if (watcher->stalled > audit->runner.run->limits.max_wait && watcher->finding.verdict == VERDICT_PASS)
            finding_set(&watcher->finding, VERDICT_INCONCLUSIVE,
                        "judging the responses took longer than limits.max_wait");
    }
    show(exchange, audit);
}

static void start_watchers(struct audit *audit, struct run *run)
{
    for (size_t i = 0; i < audit->plan->job_count; i++) {
        struct job *job = &audit->plan->jobs[i];

        if (job->is_done || !value_get(job->check, "watch"))
            continue;
        job->watcher = ARENA_NEW(run->arena, struct watcher);
        *job->watcher = (struct watcher){.contract = run->contract,
                                         .section = job->parts[0]->subject.section,
                                         .credentials = run->credentials,
                                         .finding = finding_new(run->arena)};
        watcher_start(job->watcher, value_get(job->check, "watch"));
        ARENA_PUSH(run->arena, audit->watchers, audit->watcher_count, job->watcher);
    }
    run->observe = observe;
    run->show = show;
    run->observer = audit;
}

/* The job's own finding so far is that of its sample. */
static void conclude_watcher(struct job *job)
{
    struct watcher *watcher = job->watcher;
    struct finding *finding = &watcher->finding;

    if (finding->verdict == VERDICT_PASS && job->finding.verdict == VERDICT_INCONCLUSIVE)
        return;
    if (finding->verdict == VERDICT_PASS && watcher->judged == 0)
        finding_set(finding, job->parts[0]->subject.section ? VERDICT_INCONCLUSIVE : VERDICT_SKIP,
                    "no response came that its rule applies to");
    /* Responses that its sample never got might have broken the rule too. */
    if (job->finding.verdict == VERDICT_INCONCLUSIVE)
        finding_add_unjudged(finding, "the other responses", job->finding.message);
    finding->met_noise = job->finding.met_noise;
    if (finding->verdict == VERDICT_FAIL)
        finding->met_noise = finding_rests_on_gateway_error(finding);
    if (finding->verdict == VERDICT_FAIL || watcher->chance_cases->count > 0)
        finding_add_figure(finding, "chance_cases", watcher->chance_cases);
    finding_copy(&job->finding, finding);
}

static void doubt_for_noise(struct finding *finding)
{
    if (!finding->met_noise || (finding->verdict != VERDICT_PASS && finding->verdict != VERDICT_FAIL))
        return;
    finding_compare(finding, NULL, NULL);
    finding->broken_count = 0;
    finding->fix = NULL;
    finding_set(finding, VERDICT_INCONCLUSIVE,
                "over 10%% of the run's responses were a 502, 503, 504 or reset");
}

static void conclude_jobs(struct audit *audit)
{
    for (size_t i = 0; i < audit->plan->job_count; i++) {
        struct job *job = &audit->plan->jobs[i];

        if (job->watcher) {
            conclude_watcher(job);
            job->is_done = !task_is_interrupted() || job->finding.verdict == VERDICT_FAIL;
        }
        if (noise_is_heavy(audit->runner.run))
            doubt_for_noise(&job->finding);
        if (job->is_done)
            continue;
        job->finding = finding_new(audit->plan->arena);
        finding_set(&job->finding, VERDICT_INCONCLUSIVE, "the run was interrupted");
    }
}

static void on_tick(evutil_socket_t unused, short events, void *argument)
{
    const struct audit *audit = argument;
    const struct search *search = audit->plan->selection->search;
    const char *activity = audit->activity;
    const struct job *busy = NULL;
    struct arena *arena = arena_new();
    size_t done = 0, total = 0;

    (void)unused, (void)events;
    for (const struct job *job = audit->plan->jobs; job < audit->plan->jobs + audit->plan->job_count; job++) {
        total += job->part_count > 0 ? 1 : 0;
        done += job->part_count > 0 && job->is_done ? 1 : 0;
        busy = !busy && job->activity ? job : busy;
    }
    if (busy)
        activity = arena_printf(arena, "%s: %s", check_id(busy->check), busy->activity);
    if (search) {
        activity = exploration_progress(&done, arena, search);
        total = (size_t)search->seconds;
    }
    audit->settings->show_progress(done, total, activity);
    arena_free(arena);
}

static void release_event(void *event)
{
    event_free(event);
}

static void keep_watch(struct audit *audit, struct event *event, const struct timeval *period)
{
    event_add(must_have(event), period);
    arena_defer(audit->arena, release_event, event);
}

static bool reads_log(const struct plan *plan)
{
    for (const struct job *job = plan->jobs; job < plan->jobs + plan->job_count; job++)
        if (job->part_count > 0 && job->parts[0]->traits.reads_log)
            return value_get(plan->contract->root, "logs") != NULL;
    return false;
}

static void set_budget(struct run *run, const struct plan *plan)
{
    struct forecast forecast = forecast_make(run->arena, plan);

    run->limits.max_requests = (size_t)forecast.budget;
    run->limits.planned_requests = (size_t)forecast.planned_requests;
}

static void play(struct audit *audit, struct run *run)
{
    run->may_execute = audit->plan->selection->allows_exec;
    set_budget(run, audit->plan);
    runner_init(&audit->runner, audit->plan, run);
    start_watchers(audit, run);
    if (reads_log(audit->plan))
        log_open(run);
    surveys_play(audit->plan, &audit->runner, &audit->activity);
    if (audit->plan->selection->search)
        exploration_run(audit->plan, &audit->runner);
    for (size_t turn = 0; turn < TURNS; turn++) {
        run_jobs(audit, turn, false);
        run_jobs(audit, turn, true);
    }
    audit->activity = "reading the probes once more";
    runner_read_again(&audit->runner);
    runner_close(&audit->runner);
    audit->activity = "cleaning up";
    conclude_jobs(audit);
    noise_note(run);
    inbox_unsubscribe(run);
    leftovers_remove(run);
}

static void conduct(void *argument)
{
    struct audit *audit = argument;
    const struct contract *contract = audit->plan->contract;
    struct arena *run_arena = arena_new();
    struct run *run;

    audit->arena = arena_new();
    interrupts_catch(audit->arena);
    if (audit->settings->show_progress)
        keep_watch(audit, event_new(task_loop(), -1, EV_PERSIST, on_tick, audit),
                   &(struct timeval){0, 125000});
    if (run_open(&run, run_arena, contract, contract_secrets(audit->arena, contract), audit->err) == 0 &&
        dependencies_open(run, audit->err) == 0 && provider_open(run, audit->err) == 0) {
        play(audit, run);
        audit->facts.signal_number = interrupt_signal();
        audit->result = result_build(audit->plan, run, &audit->facts);
    } else {
        arena_free(run_arena);
    }
    arena_free(audit->arena);
}

int audit_run(json_t **result, struct plan *plan, const struct audit_settings *settings, struct error *err)
{
    struct audit audit = {.plan = plan, .settings = settings, .activity = "starting", .err = err};

    audit.facts = (struct run_facts){clock_monotonic(), clock_unix(), settings->is_strict, 0};
    if (descriptors_check_limit(err) < 0)
        return -1;
    characters_prepare();
    curl_global_init(CURL_GLOBAL_DEFAULT);
    tasks_run(conduct, &audit);
    curl_global_cleanup();
    *result = audit.result;
    return audit.result ? 0 : -1;
}
