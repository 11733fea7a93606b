/* Shrinking. Each round tries the simpler neighbours of a plot side by side, the simplest first, and goes on
 * from the simplest that still breaks the rule. */
#include "trial.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { RACY_TRIES = 3, SAMPLES = 12, SAMPLES_AT_ONCE = 6, GUESSED_ROUNDS = 30, MOST_ROUNDS = 100 };
enum { MOVES_FOR_A_ROUND = 3 };

/* That a saved scenario passes, though the fault is there. */
static const double tolerated_chance = 0.001;

struct batch {
    struct discovery *discovery;
    const struct search_ground *ground;
    double deadline;
    bool is_sample; /* of the discovery's own plot */

    struct arena *arena;
    struct plot *plots;
    size_t count, next, running;
    size_t judged, failed;
};

/* A hang-up at once is simpler than a later one, which may depend on how busy the target is. */
static size_t cost_of(const struct plot *plot)
{
    enum { OF_A_MOVE = 8 };
    size_t cost = 0;

    for (const struct planned *move = plot->moves; move < plot->moves + plot->count; move++)
        cost += (size_t)OF_A_MOVE + move->joins_race + move->is_stale + move->hangs_up +
                (move->hang_up_ms > 0) + (move->fault != NULL);
    return cost;
}

/* An outage must not take the place of what was found. */
static bool shows(const struct trial *trial, const struct discovery *discovery)
{
    return trial_verdict(trial, discovery->rule) == VERDICT_FAIL &&
           (!discovery->finding.arena || discovery->rests_on_gateway ||
            !trial_rests_on_gateway(trial, discovery->rule));
}

void discovery_offer(struct discovery *discovery, const struct trial *trial, const struct plot *plot)
{
    if (!shows(trial, discovery) || (discovery->finding.arena && cost_of(plot) > cost_of(&discovery->plot)))
        return;
    discovery->plot = *plot;
    discovery->rests_on_gateway = trial_rests_on_gateway(trial, discovery->rule);
    discovery->seconds = trial->seconds;
    trial_report(&discovery->finding, trial, discovery->rule);
}

static struct plot without(struct plot plot, size_t index)
{
    struct planned *move = &plot.moves[index];

    if (index + 1 < plot.count && !move->joins_race)
        move[1].joins_race = false;
    memmove(move, move + 1, (--plot.count - index) * sizeof *move);
    return plot;
}

static void propose(struct batch *batch, struct plot plot)
{
    const char *words = plot_describe(batch->arena, &plot);

    if (plot.count == 0 || cost_of(&plot) >= cost_of(&batch->discovery->plot))
        return;
    for (size_t i = 0; i < batch->count; i++)
        if (cost_of(&batch->plots[i]) == cost_of(&plot) &&
            strcmp(plot_describe(batch->arena, &batch->plots[i]), words) == 0)
            return;
    for (size_t try = 0; try < (plot_is_racy(&plot) ? RACY_TRIES : 1); try++)
        ARENA_PUSH(batch->arena, batch->plots, batch->count, plot);
}

static void propose_with(struct batch *batch, size_t index, struct planned move)
{
    struct plot plot = batch->discovery->plot;

    plot.moves[index] = move;
    propose(batch, plot);
}

static struct planned quiet(const struct planned *move)
{
    return (struct planned){move->kind, move->which, move->key, .is_stale = move->is_stale};
}

static void propose_less_noise(struct batch *batch, size_t index)
{
    const struct planned *move = &batch->discovery->plot.moves[index];
    struct planned changed[] = {*move, *move, *move, *move, *move};

    changed[0].joins_race = false;
    changed[1].hangs_up = false;
    changed[1].hang_up_ms = changed[2].hang_up_ms = 0;
    changed[3].is_stale = false;
    changed[4].fault = NULL;
    for (size_t i = 0; i < COUNT_OF(changed); i++)
        propose_with(batch, index, changed[i]);
}

static int by_cost(const void *a, const void *b)
{
    return (cost_of(a) > cost_of(b)) - (cost_of(a) < cost_of(b));
}

static struct plot keeping(struct plot plot, uint64_t moves)
{
    if (plot.topic->operation)
        moves |= set_of(0);
    for (size_t i = plot.count; i > 0; i--)
        if (!set_has(moves, i - 1))
            plot = without(plot, i - 1);
    return plot;
}

static uint64_t namesakes_of(const struct plot *plot, const struct planned *move)
{
    uint64_t moves = 0;

    for (size_t i = 0; i < plot->count; i++)
        if (plot->moves[i].kind == move->kind && plot->moves[i].which == move->which)
            moves |= set_of(i);
    return moves;
}

static void propose_neighbours(struct batch *batch)
{
    const struct plot *plot = &batch->discovery->plot;
    struct plot calm = *plot;

    for (size_t i = 0; i < plot->count; i++)
        calm.moves[i] = quiet(&plot->moves[i]);
    propose(batch, calm);
    for (size_t i = 0; i < plot->count; i++) {
        uint64_t namesakes = namesakes_of(plot, &plot->moves[i]);

        propose(batch, keeping(*plot, set_of(i) - 1));
        propose(batch, keeping(*plot, ~set_of(i)));
        propose(batch, keeping(calm, ~set_of(i)));
        propose(batch, keeping(*plot, ~namesakes));
        for (size_t j = 0; j < i; j++) {
            propose(batch, keeping(*plot, ~(set_of(i) | set_of(j))));
            propose(batch, keeping(*plot, namesakes | namesakes_of(plot, &plot->moves[j])));
        }
        propose_less_noise(batch, i);
    }
    if (batch->count > 0)
        qsort(batch->plots, batch->count, sizeof *batch->plots, by_cost);
}

static bool may_go_on(const struct batch *batch)
{
    return clock_monotonic() + batch->discovery->seconds < batch->deadline && !task_is_interrupted() &&
           trials_are_affordable(batch->ground->run, batch->running + 1);
}

static void work(void *argument)
{
    struct batch *batch = argument;
    struct discovery *discovery = batch->discovery;

    while (batch->next < batch->count && may_go_on(batch)) {
        size_t index = batch->next++;
        const struct plot *plot = &batch->plots[index];
        struct trial trial;

        if (!batch->is_sample && cost_of(plot) >= cost_of(&discovery->plot))
            continue;
        batch->running++;
        trial_play(&trial, batch->ground, plot, index, RULE_BIT(discovery->rule));
        batch->judged += trial_verdict(&trial, discovery->rule) != VERDICT_INCONCLUSIVE;
        batch->failed += shows(&trial, discovery);
        discovery_offer(discovery, &trial, plot);
        trial_end(&trial);
        batch->running--;
    }
}

static void play(struct batch *batch, size_t width)
{
    struct task_group workers = {0};

    for (size_t i = 0; i < width && i < batch->count; i++)
        task_spawn(&workers, work, batch);
    task_group_wait(&workers, 0);
    arena_free(batch->arena);
}

static size_t rounds_needed(const struct batch *sample)
{
    bool is_racy = plot_is_racy(&sample->discovery->plot);

    if (!is_racy && sample->failed == sample->judged)
        return sample->judged > 0 ? 1 : RACY_TRIES;
    if (sample->judged == 0)
        return GUESSED_ROUNDS;

    /* A few trials may flatter it, so it is taken to fail half as often as they did. */
    double chance = fmax((double)sample->failed, 0.5) / (double)sample->judged / 2;

    return (size_t)fmin(ceil(log(tolerated_chance) / log1p(-chance)), MOST_ROUNDS);
}

/* A long plot that hangs on timing may fail so seldom that one round misses all of its neighbours. */
static bool is_worth_another_round(const struct plot *plot, size_t barren_rounds)
{
    return barren_rounds == 0 || (plot_is_racy(plot) && barren_rounds < plot->count / MOVES_FOR_A_ROUND);
}

void discovery_shrink(struct discovery *discovery, const struct search_ground *ground, size_t width,
                      double deadline)
{
    struct batch batch;
    double kept_for_sample = 0;
    size_t barren_rounds = 0;

    do {
        batch = (struct batch){discovery, ground, deadline - kept_for_sample, .arena = arena_new()};
        propose_neighbours(&batch);
        play(&batch, width);
        kept_for_sample = discovery->seconds;
        barren_rounds = batch.failed > 0 ? 0 : barren_rounds + 1;
    } while (is_worth_another_round(&discovery->plot, barren_rounds));

    batch = (struct batch){discovery, ground, deadline, true, .arena = arena_new()};
    while (batch.count < SAMPLES)
        ARENA_PUSH(batch.arena, batch.plots, batch.count, discovery->plot);
    play(&batch, width < SAMPLES_AT_ONCE ? width : SAMPLES_AT_ONCE);
    discovery->rounds = rounds_needed(&batch);
}
