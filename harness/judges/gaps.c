/* gaps: the waits between attempts, by the rule `backoff`, `grows` or `jitter`. A series is the arrivals that
 * share a `ref`. A gap runs from the end of one attempt to the start of the next. */
#include "judges.h"

#include "kontrak/base/clock.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LONG_GAPS_WANTED = 3, FEWEST_FOR_SPREAD = 8 };

static const double least_growth = 1.2, least_spread = 0.025, least_relative_spread = 0.02;

struct series {
    const char *ref;
    const struct exchange *latest;
    double *gaps;
    size_t count;
};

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
        if (move->exchange->role != ROLE_ARRIVAL)
            continue;
        struct series *series = series_of(timing, move->ref);

        if (series->latest)
            ARENA_PUSH(timing->arena, series->gaps, series->count,
                       move->exchange->started - series->latest->finished);
        series->latest = move->exchange;
        if (series->count > timing->most_gaps)
            timing->most_gaps = series->count;
    }
}

static int judge_backoff(struct finding *finding, const struct timing *timing)
{
    const char *least = duration_text(timing->arena, timing->min_delay);
    size_t long_enough = 0;

    for (const struct series *each = timing->series; each < timing->series + timing->count; each++)
        long_enough += each->count > 0 && each->gaps[each->count - 1] >= timing->min_delay ? 1 : 0;
    finding_set(finding, long_enough >= LONG_GAPS_WANTED ? VERDICT_PASS : VERDICT_FAIL,
                "the wait before the last attempt was at least %s in %zu of %zu outages", least, long_enough,
                timing->count);
    if (long_enough >= LONG_GAPS_WANTED)
        return 0;
    finding_compare(finding, arena_printf(timing->arena, "%d or more such waits", LONG_GAPS_WANTED),
                    arena_printf(timing->arena, "%zu", long_enough));
    return -1;
}

static int judge_growth(struct finding *finding, const struct timing *timing)
{
    double first = 0, last = 0;

    if (timing->most_gaps == 1)
        return finding_skip(finding, "it retries only once, so there is no second wait to compare");
    for (const struct series *each = timing->series; each < timing->series + timing->count; each++) {
        if (each->count > 0) {
            first = fmax(first, each->gaps[0]);
            last = fmax(last, each->gaps[each->count - 1]);
        }
    }
    bool grows = last >= timing->min_delay && last > least_growth * first;

    finding_set(finding, grows ? VERDICT_PASS : VERDICT_FAIL,
                "the longest first wait was %.0f ms, and the longest last wait %.0f ms", first * 1e3,
                last * 1e3);
    if (grows)
        return 0;
    finding_compare(finding,
                    arena_printf(timing->arena, "a last wait of over %.0f ms",
                                 fmax(timing->min_delay, least_growth * first) * 1e3),
                    arena_printf(timing->arena, "%.0f ms", last * 1e3));
    return -1;
}

static int by_length(const void *a, const void *b)
{
    double first = *(const double *)a, second = *(const double *)b;

    return (first > second) - (first < second);
}

/* The middle half leaves out the few runs that a busy machine held up. */
static int judge_jitter(struct finding *finding, const struct timing *timing)
{
    double *gaps = ARENA_ARRAY(timing->arena, double, timing->count), widest = -1;

    for (size_t place = 0; place < timing->most_gaps; place++) {
        size_t count = 0;

        for (const struct series *each = timing->series; each < timing->series + timing->count; each++)
            if (place < each->count)
                gaps[count++] = each->gaps[place];
        if (count < FEWEST_FOR_SPREAD)
            break;
        qsort(gaps, count, sizeof *gaps, by_length);
        double spread = gaps[count - 1 - count / 4] - gaps[count / 4];

        if (spread > least_spread && spread > least_relative_spread * gaps[count / 2]) {
            finding_set(finding, VERDICT_PASS, "wait %zu spread over %.0f ms in the middle half of %zu runs",
                        place + 1, spread * 1e3, count);
            return 0;
        }
        widest = fmax(widest, spread);
    }
    if (widest < 0)
        return finding_unsure(finding, "too few runs had a retry to tell how their waits spread");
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
    return (value_is_text(input->rule, "grows") ? judge_growth : judge_backoff)(input->finding, timing);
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
