/* gaps: the waits between attempts, by the rule `backoff`, `grows` or `jitter`. A series is the arrivals that
 * share a `ref`. A gap runs from the end of one attempt to the start of the next. A busy machine only adds to
 * it, so a pass goes by the least that the caller can have waited. */
#include "judges.h"

#include "kontrak/base/clock.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { FEWEST_FOR_SPREAD = 8 };

static const double least_growth = 1.2, least_spread = 0.025, least_relative_spread = 0.02;

struct gap {
    double seen, least;
};

struct series {
    const char *ref;
    const char *outage; /* of a client's run, if it has a title */
    struct exchange *latest;
    struct gap *gaps;
    size_t count;
};

#define FOR_SERIES(each, timing)                                                                             \
    for (const struct series *(each) = (timing)->series; (each) < (timing)->series + (timing)->count;        \
         (each)++)

struct timing {
    struct arena *arena;
    struct series *series;
    size_t count, most_gaps;
    double min_delay;
};

static struct series *series_of(struct timing *timing, const char *ref)
{
    for (size_t i = 0; i < timing->count; i++)
        if (strcmp(timing->series[i].ref, ref) == 0)
            return &timing->series[i];
    ARENA_PUSH(timing->arena, timing->series, timing->count, (struct series){.ref = ref});
    return &timing->series[timing->count - 1];
}

static void measure(struct timing *timing, const struct history *history)
{
    FOR_EVIDENCE (move, history) {
        if (move->run)
            series_of(timing, move->ref)->outage = move->run->outage;
        if (move->exchange->role != ROLE_ARRIVAL)
            continue;
        struct series *series = series_of(timing, move->ref);

        if (series->latest) {
            double seen = fmax(move->exchange->started - series->latest->finished, 0);

            ARENA_PUSH(timing->arena, series->gaps, series->count,
                       ((struct gap){seen, fmax(seen - move->exchange->delay, 0)}));
        }
        series->latest = move->exchange;
        if (series->count > timing->most_gaps)
            timing->most_gaps = series->count;
    }
}

static int too_busy(struct finding *finding)
{
    return finding_unsure(finding, "this machine was too busy to tell the waits from its own delays; "
                                   "run the check again when it has less to do");
}

struct tally {
    size_t outages, retried, seem_long, are_long;
};

static struct tally tally_of(const struct timing *timing, const char *outage)
{
    struct tally tally = {0};

    FOR_SERIES (each, timing) {
        if (each->outage != outage)
            continue;
        tally.outages++;
        if (each->count > 0) {
            tally.retried++;
            tally.seem_long += each->gaps[each->count - 1].seen >= timing->min_delay;
            tally.are_long += each->gaps[each->count - 1].least >= timing->min_delay;
        }
    }
    return tally;
}

static void describe_waits(struct finding *finding, enum verdict verdict, const struct timing *timing,
                           const char *outage)
{
    struct tally tally = tally_of(timing, outage);

    finding_set(finding, verdict,
                "the wait before the last attempt was at least %s in %zu of %zu outages%s%s",
                duration_text(timing->arena, timing->min_delay), tally.are_long, tally.outages,
                outage ? " with " : "", outage ? outage : "");
}

/* Each kind of outage that is retried is judged by itself. */
static int judge_backoff(struct finding *finding, const struct timing *timing)
{
    const char *shown = NULL;
    bool is_in_doubt = false;

    FOR_SERIES (each, timing) {
        struct tally tally = tally_of(timing, each->outage);

        if (tally.retried == 0)
            continue;
        shown = each->outage;
        is_in_doubt |= tally.are_long < LONG_WAITS_WANTED;
        if (tally.seem_long >= LONG_WAITS_WANTED)
            continue;
        describe_waits(finding, VERDICT_FAIL, timing, each->outage);
        finding_add_broken(finding, each->outage ? each->outage : "endless 503s", finding->message);
        finding_cite(finding, each->latest);
        finding_compare(finding, arena_printf(timing->arena, "%d or more such waits", LONG_WAITS_WANTED),
                        arena_printf(timing->arena, "%zu", tally.are_long));
    }
    if (finding->verdict == VERDICT_FAIL)
        return -1;
    if (is_in_doubt)
        return too_busy(finding);
    describe_waits(finding, VERDICT_PASS, timing, shown);
    return 0;
}

static struct gap longer(struct gap a, struct gap b)
{
    return (struct gap){fmax(a.seen, b.seen), fmax(a.least, b.least)};
}

static int judge_growth(struct finding *finding, const struct timing *timing)
{
    struct gap first = {0}, last = {0};

    if (timing->most_gaps == 1)
        return finding_skip(finding, "it retries only once, so there is no second wait to compare");
    FOR_SERIES (each, timing) {
        if (each->count > 0) {
            first = longer(first, each->gaps[0]);
            last = longer(last, each->gaps[each->count - 1]);
        }
    }
    bool grows = last.least >= timing->min_delay && last.least > least_growth * first.seen;
    /* With the delays taken off both, they are not even halfway to growing. */
    bool is_flat = first.least >= timing->min_delay && last.least <= (1 + least_growth) / 2 * first.least;

    if (!grows && !is_flat && last.seen >= timing->min_delay && last.seen > least_growth * first.least)
        return too_busy(finding);
    finding_set(finding, grows ? VERDICT_PASS : VERDICT_FAIL,
                "the longest first wait was %.0f ms, and the longest last wait %.0f ms", first.seen * 1e3,
                last.seen * 1e3);
    if (grows)
        return 0;
    finding_compare(finding,
                    arena_printf(timing->arena, "a last wait of over %.0f ms",
                                 fmax(timing->min_delay, least_growth * first.seen) * 1e3),
                    arena_printf(timing->arena, "%.0f ms", last.seen * 1e3));
    return -1;
}

static int by_length(const void *a, const void *b)
{
    double first = *(const double *)a, second = *(const double *)b;

    return (first > second) - (first < second);
}

/* The middle half leaves out the few runs that were held up in ways that cannot be measured. */
static int judge_jitter(struct finding *finding, const struct timing *timing)
{
    double *seen = ARENA_ARRAY(timing->arena, double, timing->count);
    double *least = ARENA_ARRAY(timing->arena, double, timing->count), widest = -1;
    bool is_in_doubt = false;

    for (size_t place = 0; place < timing->most_gaps; place++) {
        size_t count = 0;

        FOR_SERIES (each, timing) {
            if (place < each->count) {
                seen[count] = each->gaps[place].seen;
                least[count++] = each->gaps[place].least;
            }
        }
        if (count < FEWEST_FOR_SPREAD)
            break;
        qsort(seen, count, sizeof *seen, by_length);
        qsort(least, count, sizeof *least, by_length);
        size_t low = count / 4, high = count - 1 - low;
        double spread = seen[high] - seen[low];
        double wanted = fmax(least_spread, least_relative_spread * seen[count / 2]);

        if (spread > wanted && least[high] - seen[low] > wanted / 2) {
            finding_set(finding, VERDICT_PASS, "wait %zu spread over %.0f ms in the middle half of %zu runs",
                        place + 1, spread * 1e3, count);
            return 0;
        }
        /* Most runs waited alike, and the delays account for the others. */
        bool is_fixed = seen[count / 2] - seen[0] <= wanted && least[high] <= seen[low];

        is_in_doubt |= spread > wanted && !is_fixed;
        widest = fmax(widest, spread);
    }
    if (widest < 0)
        return finding_unsure(finding, "too few runs had a retry to tell how their waits spread");
    if (is_in_doubt)
        return too_busy(finding);
    finding_compare(finding, "a spread of over 25 ms and over 2% of the wait",
                    arena_printf(timing->arena, "%.0f ms at most", widest * 1e3));
    return finding_fail(finding, "the waits are all but the same in every run");
}

static int apply_rule(const struct judge_input *input, const struct timing *timing)
{
    if (timing->most_gaps == 0)
        return finding_skip(input->finding, "it makes no retry");
    if (value_is_text(input->rule, "jitter"))
        return judge_jitter(input->finding, timing);
    if (value_is_text(input->rule, "grows"))
        return judge_growth(input->finding, timing);
    return judge_backoff(input->finding, timing);
}

int judge_gaps(struct judge_input *input)
{
    struct timing timing = {.arena = arena_new(),
                            .min_delay = value_seconds(value_get(input->retry, "min_delay"))};

    measure(&timing, input->history);
    int rc = apply_rule(input, &timing);

    arena_free(timing.arena);
    if (rc == 0 || !input->history->is_cut_short)
        return rc;
    finding_compare(input->finding, NULL, NULL);
    return finding_unsure(input->finding, "limits.max_wait ended the watch before the retries were over");
}
