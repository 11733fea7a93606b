/* The search: histories side by side, as many as the target and the run's limits take without a queue. */
#include "quest.h"

#include "kontrak/mock/dependencies.h"
#include "kontrak/secrets/learn.h"

#include <math.h>

enum { FIRST_WIDTH = 4, MOST_WIDTH = 128, MOST_SHRINKING_WIDTH = 48, MOST_UNJUDGED_IN_A_ROW = 100 };
/* Far more histories than run at one time. */
enum { HISTORIES_OF_A_GENERATION = 1000 };

/* Of a history's time, spent in the queue for a turn to send. */
static const double most_waiting = 0.3;

struct searcher {
    struct search *search;
    const struct search_ground *ground;
    struct quest *quests;
    uint64_t seed; /* this shard's */
    size_t width, started, forgot_at;
    struct task_group running;
};

static bool is_wanted(const struct quest *quest, enum rule rule)
{
    return quest->subject->findings[rule] && !quest->scores[rule].is_blocked;
}

static void keep_doubt(struct score *score, const struct trial *trial, const struct plot *plot,
                       enum rule rule)
{
    score->unjudged++;
    if (score->blind_spot)
        return;
    trial_report(&score->doubt, trial, rule);
    if (trial->is_second && trial_has_timed_out(trial, rule))
        score->blind_spot = plot_describe(score->doubt.arena, plot);
}

/* Returns whether every rule was judged, or one broken. */
static bool keep_score(struct searcher *searcher, struct quest *quest, const struct trial *trial,
                       const struct plot *plot)
{
    bool is_judged = true, is_broken = false;

    for (enum rule rule = 0; rule < RULE_COUNT; rule++) {
        struct score *score = &quest->scores[rule];
        enum verdict verdict = trial_verdict(trial, rule);

        if (!is_wanted(quest, rule) || verdict == VERDICT_SKIP)
            continue;
        if (verdict == VERDICT_INCONCLUSIVE || (!trial->is_second && trial_rests_on_gateway(trial, rule))) {
            is_judged = false;
            keep_doubt(score, trial, plot, rule);
            continue;
        }
        is_broken |= verdict == VERDICT_FAIL;
        score->judged++;
        score->lacks_probe |= journal_ruling(trial->journal, rule)->lacks_probe;
        searcher->search->broken_rules += verdict == VERDICT_FAIL && !score->discovery.finding.arena;
        discovery_offer(&score->discovery, trial, plot);
    }
    return is_judged || is_broken;
}

static void count_history(struct searcher *searcher, struct quest *quest, const struct trial *trial,
                          const struct plot *plot)
{
    struct search *search = searcher->search;

    quest->histories++;
    if (++search->histories % HISTORIES_OF_A_GENERATION == 0)
        secrets_age_spared(searcher->ground->run->secrets);
    if (keep_score(searcher, quest, trial, plot)) {
        size_t pairs = generator_cover(quest->generator, plot);

        quest->pairs += pairs;
        search->pairs += pairs;
        quest->unjudged_in_a_row = 0;
        return;
    }
    search->unjudged++;
    quest->is_over |= ++quest->unjudged_in_a_row == MOST_UNJUDGED_IN_A_ROW;
}

static void adjust_width(struct searcher *searcher, const struct trial *trial)
{
    bool has_waited = trial->run.context.excused > most_waiting * trial->seconds;

    if (has_waited && searcher->width > 1)
        searcher->width--;
    else if (!has_waited && searcher->width < MOST_WIDTH)
        searcher->width++;
}

/* Each gets a share of the histories by how many moves it has. NULL if all are over. */
static struct quest *next_quest(const struct searcher *searcher, size_t turn)
{
    size_t total = 0;

    for (size_t i = 0; i < searcher->ground->subject_count; i++)
        total += searcher->quests[i].is_over ? 0 : generator_breadth(searcher->quests[i].generator);
    if (total == 0)
        return NULL;
    turn = (size_t)(seed_mix(searcher->seed, turn) % total);
    for (struct quest *quest = searcher->quests;; quest++) {
        size_t share = quest->is_over ? 0 : generator_breadth(quest->generator);

        if (turn < share)
            return quest;
        turn -= share;
    }
}

static bool wants_second_trial(const struct quest *quest, const struct trial *trial)
{
    for (enum rule rule = 0; rule < RULE_COUNT; rule++) {
        const struct score *score = &quest->scores[rule];

        if (is_wanted(quest, rule) && !score->discovery.finding.arena &&
            (trial_rests_on_gateway(trial, rule) || (trial_has_timed_out(trial, rule) && !score->blind_spot)))
            return true;
    }
    return false;
}

static bool takes_plain_request(const struct searcher *searcher, const struct quest *quest)
{
    struct plot plot = generator_control(quest->generator);
    struct trial trial;

    trial_play(&trial, searcher->ground, &plot, 0, RULE_BIT(RULE_KEYS));

    bool takes_it = trial_verdict(&trial, RULE_KEYS) == VERDICT_PASS;

    trial_end(&trial);
    return takes_it;
}

static void play_next(void *argument)
{
    struct searcher *searcher = argument;
    size_t turn = searcher->started++;
    struct quest *quest = next_quest(searcher, turn);

    if (!quest)
        return;

    struct plot plot = generator_next(quest->generator);
    struct trial trial;

    trial_play(&trial, searcher->ground, &plot, turn, 0);
    /* A gateway's error or a timeout is the moves' doing only if it comes again while the target is up. */
    if (wants_second_trial(quest, &trial) && takes_plain_request(searcher, quest)) {
        bool had_timed_out = trial_has_timed_out(&trial, RULE_KEYS);

        trial_end(&trial);
        trial_play(&trial, searcher->ground, &plot, turn, 0);
        trial.is_second = had_timed_out == trial_has_timed_out(&trial, RULE_KEYS);
    }
    if (!task_is_interrupted())
        count_history(searcher, quest, &trial, &plot);
    adjust_width(searcher, &trial);
    trial_end(&trial);
}

/* What the dependencies have seen can be dropped only while no history runs. */
static void forget_calls(struct searcher *searcher)
{
    struct dependencies *dependencies = searcher->ground->run->dependencies;

    if (!dependencies || searcher->started < searcher->forgot_at + HISTORIES_OF_A_GENERATION)
        return;
    task_group_wait(&searcher->running, 0);
    dependencies_forget(dependencies);
    searcher->forgot_at = searcher->started;
}

static void play_histories(struct searcher *searcher)
{
    const struct search *search = searcher->search;
    struct run *run = searcher->ground->run;

    while (clock_monotonic() < search->began + search->seconds && !task_is_interrupted() &&
           next_quest(searcher, 0)) {
        size_t running = searcher->running.running;

        if (running < searcher->width && trials_are_affordable(run, running + 1)) {
            task_spawn(&searcher->running, play_next, searcher);
        } else if (running > 0) {
            task_group_wait(&searcher->running, running - 1);
            forget_calls(searcher);
        } else {
            run_note(run, "The search ended early, at the budget of %zu requests (limits.max_requests).",
                     run->limits.max_requests);
            break;
        }
    }
    task_group_wait(&searcher->running, 0);
}

struct errand {
    struct searcher *searcher;
    struct quest *quest;
    struct discovery *discovery;
    size_t width;
    double deadline;
};

static void block(struct score *score, const struct trial *trial, enum rule cause)
{
    score->is_blocked = true;
    trial_report(&score->doubt, trial, cause);
}

/* Where one plain request fails, or its probe sees nothing, the contract is as likely at fault as the target.
 */
static void play_control(void *argument)
{
    const struct errand *errand = argument;
    struct quest *quest = errand->quest;
    struct plot plot = generator_control(quest->generator);
    struct trial trial;

    trial_play(&trial, errand->searcher->ground, &plot, 0, 0);
    quest->is_over = trial_verdict(&trial, RULE_KEYS) > VERDICT_PASS;
    for (enum rule rule = 0; rule < RULE_COUNT && quest->is_over; rule++)
        block(&quest->scores[rule], &trial, RULE_KEYS);
    if (!quest->is_over && plot.topic->operation && trial_verdict(&trial, RULE_EFFECTS) == VERDICT_FAIL &&
        !journal_ruling(trial.journal, RULE_EFFECTS)->is_definite)
        block(&quest->scores[RULE_EFFECTS], &trial, RULE_EFFECTS);
    if (!quest->is_over)
        count_history(errand->searcher, quest, &trial, &plot);
    trial_end(&trial);
}

static void shrink(void *argument)
{
    const struct errand *errand = argument;

    discovery_shrink(errand->discovery, errand->searcher->ground, errand->width, errand->deadline);
}

static void spawn_errand(struct arena *arena, task_function *function, struct errand errand)
{
    struct errand *kept = ARENA_NEW(arena, struct errand);

    *kept = errand;
    task_spawn(&errand.searcher->running, function, kept);
    task_group_wait(&errand.searcher->running, MOST_WIDTH);
}

static void shrink_all(struct searcher *searcher, struct arena *arena)
{
    struct search *search = searcher->search;
    double deadline = clock_monotonic() + search->seconds;
    double width =
        fmin((double)searcher->width / fmax((double)search->broken_rules, 1), MOST_SHRINKING_WIDTH);

    search->is_shrinking = true;
    for (size_t i = 0; i < searcher->ground->subject_count; i++)
        for (struct score *score = searcher->quests[i].scores;
             score < searcher->quests[i].scores + RULE_COUNT; score++)
            if (score->discovery.finding.arena)
                spawn_errand(
                    arena, shrink,
                    (struct errand){searcher, NULL, &score->discovery, (size_t)ceil(width), deadline});
    task_group_wait(&searcher->running, 0);
}

static void begin_quests(struct searcher *searcher, struct arena *arena)
{
    const struct search_ground *ground = searcher->ground;

    for (size_t i = 0; i < ground->subject_count; i++) {
        const struct topic *topic = topic_new(arena, ground->run->contract, ground->subjects[i].subject);
        struct quest *quest = &searcher->quests[i];

        quest->subject = &ground->subjects[i];
        quest->generator = generator_new(arena, ground->run, topic, seed_mix(~searcher->seed, i));
        for (enum rule rule = 0; rule < RULE_COUNT; rule++)
            quest->scores[rule].discovery.rule = rule;
        spawn_errand(arena, play_control, (struct errand){searcher, .quest = quest});
    }
    task_group_wait(&searcher->running, 0);
}

static void end_quest(struct quest *quest)
{
    for (struct score *score = quest->scores; score < quest->scores + RULE_COUNT; score++) {
        if (score->doubt.arena)
            arena_free(score->doubt.arena);
        if (score->discovery.finding.arena)
            arena_free(score->discovery.finding.arena);
    }
}

static void note_totals(struct arena *arena, const struct search *search, struct run *run)
{
    const char *shard = search->shard ? arena_printf(arena, "shard %zu of ", search->shard) : "";
    const char *unjudged =
        search->unjudged ? arena_printf(arena, " (%zu could not be judged)", search->unjudged) : "";

    run_note(
        run,
        "With --seed %llu, %sthe search ran %zu histories%s, and covered %zu pairs of moves in their states.",
        (unsigned long long)search->seed, shard, search->histories, unjudged, search->pairs);
}

void search_run(struct search *search, const struct search_ground *ground)
{
    struct arena *arena = arena_new();
    struct searcher searcher = {search, ground, ARENA_ARRAY(arena, struct quest, ground->subject_count),
                                seed_mix(search->seed, search->shard), .width = FIRST_WIDTH};

    if (!value_at(ground->compiler->contract->written, "limits.max_requests"))
        ground->run->limits.max_requests = SIZE_MAX / 2;
    search->checks = value_list(ground->compiler->arena);
    begin_quests(&searcher, arena);
    search->began = clock_monotonic();
    play_histories(&searcher);
    shrink_all(&searcher, arena);
    for (size_t i = 0; i < ground->subject_count; i++) {
        quest_conclude(&searcher.quests[i], search, ground);
        end_quest(&searcher.quests[i]);
    }
    note_totals(arena, search, ground->run);
    arena_free(arena);
}
