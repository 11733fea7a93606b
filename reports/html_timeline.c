/* The figures that have a time axis. Across, they are laid out in percent, so they fit any width while their
 * text keeps its size. Each has a bounded number of marks. */
#include "html_parts.h"

#include "html_text.h"
#include "result.h"

#include <math.h>
#include <string.h>

enum { AXIS_HEIGHT = 24, MOST_TICKS = 5, LONGEST_LABEL = 60 };
enum { RACE_ROW = 16, MOST_RACERS = 30 };
enum { STORM_TOP = 8, STORM_HEIGHT = 120, MOST_BINS = 50 };
enum { SERIES_ROW = 26, MOST_SERIES = 15, MOST_ATTEMPTS = 20, LEAST_LABELLED_PERCENT = 17 };

struct axis {
    double span, step; /* milliseconds */
    int height;        /* of the plot above it */
};

/* The least of 1, 2 and 5 times a power of ten that is not under `least`. */
static double round_step(double least)
{
    double power = pow(10, floor(log10(least)));

    return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

static double bounded_span(double ms)
{
    return fmin(fmax(ms, 0.1), 1e10);
}

static struct axis axis_for(double longest_ms, size_t height)
{
    double span = bounded_span(longest_ms);

    return (struct axis){span, round_step(span / MOST_TICKS), (int)height};
}

static double percent(struct axis axis, double ms)
{
    return fmin(fmax(100 * ms / axis.span, 0), 100);
}

static void open_figure(struct buffer *out, struct axis axis, const char *heading, const char *description)
{
    long ticks = (long)(axis.span / axis.step);

    buffer_printf(out,
                  "<figure><figcaption><b>%s</b> %s</figcaption>\n"
                  "<svg class=\"timeline\" height=\"%d\" role=\"img\" aria-label=\"%s\">\n",
                  heading, description, axis.height + AXIS_HEIGHT, heading);
    for (long i = 0; i <= ticks; i++) {
        double ms = (double)i * axis.step, x = percent(axis, ms);

        buffer_printf(out,
                      "<line class=\"grid\" x1=\"%.2f%%\" x2=\"%.2f%%\" y2=\"%d\"/><text x=\"%.2f%%\" "
                      "y=\"%d\">%s</text>\n",
                      x, x, axis.height + 4, x, axis.height + 18, i ? html_duration(out->arena, ms) : "0");
    }
}

static void add_row_label(struct buffer *out, size_t y, const char *markup)
{
    buffer_printf(out, "<text class=\"side\" x=\"-10\" y=\"%zu\">%s</text>", y + 4, markup);
}

static void add_key(struct buffer *keys, const char *tone, const char *text)
{
    if (!strstr(keys->data, arena_printf(keys->arena, "\"%s\"", tone)))
        buffer_printf(keys, "<li class=\"%s\">%s</li>", tone, text);
}

static void add_status_key(struct buffer *keys, const json_t *exchange)
{
    static const char *const texts[][2] = {
        {"accepted", "2xx"}, {"refused", "3xx or 4xx"}, {"broken", "5xx"}, {"silent", "no response"}};

    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (strcmp(html_status_tone(exchange), texts[i][0]) == 0)
            add_key(keys, texts[i][0], texts[i][1]);
}

static void close_figure(struct buffer *out, const struct buffer *keys)
{
    buffer_printf(out, "</svg>\n<ul class=\"keys\">%s</ul></figure>\n", keys->data);
}

static const char *cut_notice(struct arena *arena, size_t count, size_t most)
{
    return count > most ? arena_printf(arena, " The first %zu are drawn.", most) : "";
}

static bool is_racer(const json_t *exchange)
{
    return field_is(exchange, "label", "race") && json_is_number(json_object_get(exchange, "sent_ms"));
}

/* A race's copies are all begun before the first is released, so a later start belongs to another race. */
static size_t last_race(const json_t **racers, const struct indexed_check *check)
{
    size_t count = 0;
    double ended = 0;

    for (size_t i = 0; i < check->evidence_count; i++) {
        const json_t *exchange = check->evidence[i]->json;

        if (!is_racer(exchange))
            continue;
        if (field_number(exchange, "started_ms") > ended)
            count = 0;
        ended = fmax(ended, field_number(exchange, "finished_ms"));
        racers[count++] = exchange;
    }
    return count;
}

void html_race_figure(struct buffer *out, const struct indexed_check *check)
{
    struct arena *arena = out->arena;
    const json_t **racers = ARENA_ARRAY(arena, const json_t *, check->evidence_count);
    size_t count = last_race(racers, check), rows = count < MOST_RACERS ? count : MOST_RACERS;
    double first_sent = INFINITY, last_sent = 0, last_finished = 0;
    struct buffer keys = buffer_new(arena);

    if (count < 2)
        return;
    for (size_t i = 0; i < count; i++) {
        first_sent = fmin(first_sent, field_number(racers[i], "sent_ms"));
        last_sent = fmax(last_sent, field_number(racers[i], "sent_ms"));
        last_finished = fmax(last_finished, field_number(racers[i], "finished_ms"));
    }

    struct axis axis = axis_for(last_finished - first_sent, rows * RACE_ROW);

    open_figure(out, axis, "The race",
                arena_printf(
                    arena, "%zu copies left within %s. A bar runs from a copy's last byte to its response.%s",
                    count, html_duration(arena, last_sent - first_sent), cut_notice(arena, count, rows)));
    for (size_t i = 0; i < rows; i++) {
        double from = percent(axis, field_number(racers[i], "sent_ms") - first_sent),
               to = fmax(percent(axis, field_number(racers[i], "finished_ms") - first_sent), from + 0.3),
               status = field_number(json_object_get(racers[i], "response"), "status");

        add_row_label(out, i * RACE_ROW + RACE_ROW / 2,
                      arena_printf(arena, "#%.0f", field_number(racers[i], "id")));
        buffer_printf(out,
                      "<rect class=\"%s\" x=\"%.2f%%\" y=\"%zu\" width=\"%.2f%%\" height=\"10\" rx=\"2\"/>"
                      "<text class=\"after\" x=\"%.2f%%\" dx=\"4\" y=\"%zu\">%s</text>\n",
                      html_status_tone(racers[i]), from, i * RACE_ROW + 3, to - from, to, i * RACE_ROW + 12,
                      status > 0 ? arena_printf(arena, "%.0f", status) : "");
        add_status_key(&keys, racers[i]);
    }
    close_figure(out, &keys);
}

static const struct outcome {
    const char *name, *tone, *text;
} outcomes[] = {
    {"admitted", "accepted", "admitted"}, {"limited", "refused", "refused"}, {"", "silent", "other"}};

struct bin {
    size_t counts[COUNT_OF(outcomes)], total;
};

static void count_in(struct bin *bin, const json_t *request)
{
    const char *name = json_string_value(json_array_get(request, 1));
    size_t outcome = 0;

    while (outcome < COUNT_OF(outcomes) - 1 && !(name && strcmp(name, outcomes[outcome].name) == 0))
        outcome++;
    bin->counts[outcome]++;
    bin->total++;
}

static double storm_time(const json_t *storm, size_t i)
{
    return json_number_value(json_array_get(json_array_get(storm, i), 0));
}

static void add_stack(struct buffer *out, const struct bin *bin, double x, double width, size_t tallest)
{
    double y = STORM_TOP + STORM_HEIGHT;

    for (size_t i = 0; i < COUNT_OF(outcomes); i++) {
        double height = STORM_HEIGHT * (double)bin->counts[i] / (double)tallest;

        y -= height;
        if (bin->counts[i])
            buffer_printf(out,
                          "<rect class=\"%s\" x=\"%.2f%%\" y=\"%.1f\" width=\"%.2f%%\" height=\"%.1f\">"
                          "<title>%zu %s</title></rect>\n",
                          outcomes[i].tone, x, y, width, height, bin->counts[i], outcomes[i].text);
    }
}

void html_storm_figure(struct buffer *out, const struct indexed_check *check)
{
    struct arena *arena = out->arena;
    const json_t *storm = json_object_get(check->json, "storm");
    struct bin bins[MOST_BINS] = {0}, whole = {0};
    struct buffer keys = buffer_new(arena);
    double last = 0;
    size_t tallest = 1;

    if (json_array_size(storm) == 0)
        return;
    for (size_t i = 0; i < json_array_size(storm); i++)
        last = fmax(last, storm_time(storm, i));

    /* The times may be whole milliseconds, and narrower bins would show gaps that were not there. */
    double bin_ms = round_step(fmax(bounded_span(last) / (MOST_BINS - 1), 1));
    double last_bin = floor(bounded_span(last) / bin_ms);
    struct axis axis = axis_for((last_bin + 1) * bin_ms, STORM_TOP + STORM_HEIGHT);

    for (size_t i = 0; i < json_array_size(storm); i++) {
        double position = fmin(fmax(storm_time(storm, i) / bin_ms, 0), last_bin);
        struct bin *bin = &bins[(size_t)position];

        count_in(bin, json_array_get(storm, i));
        count_in(&whole, json_array_get(storm, i));
        tallest = bin->total > tallest ? bin->total : tallest;
    }
    open_figure(out, axis, "The storm",
                arena_printf(arena, "%s in %s. Each bar spans %s.",
                             count_text(arena, (double)whole.total, "request"), html_duration(arena, last),
                             html_duration(arena, bin_ms)));
    add_row_label(out, STORM_TOP, arena_printf(arena, "%zu", tallest));
    add_row_label(out, STORM_TOP + STORM_HEIGHT, "0");
    for (size_t i = 0; i < MOST_BINS; i++)
        add_stack(out, &bins[i], percent(axis, (double)i * bin_ms), 0.85 * percent(axis, bin_ms), tallest);
    for (size_t i = 0; i < COUNT_OF(outcomes); i++)
        if (whole.counts[i])
            add_key(&keys, outcomes[i].tone,
                    arena_printf(arena, "%zu %s", whole.counts[i], outcomes[i].text));
    close_figure(out, &keys);
}

/* Of an arrival labelled "attempt 2 of run 7", that is "run 7". */
static const char *series_key(struct arena *arena, const json_t *exchange)
{
    const char *label = field_text(exchange, "label"), *of = strstr(label, " of ");

    (void)arena;
    if (!field_is(exchange, "role", "arrival") || strncmp(label, "attempt ", strlen("attempt ")) != 0 || !of)
        return NULL;
    return of + strlen(" of ");
}

static size_t drawn_attempts(const json_t *attempts)
{
    return json_array_size(attempts) < MOST_ATTEMPTS ? json_array_size(attempts) : MOST_ATTEMPTS;
}

static double since_first(const json_t *attempts, size_t i)
{
    return field_number(json_array_get(attempts, i), "started_ms") -
           field_number(json_array_get(attempts, 0), "started_ms");
}

static void add_series(struct buffer *out, struct buffer *keys, struct axis axis, const json_t *attempts,
                       size_t y)
{
    struct arena *arena = out->arena;
    size_t count = drawn_attempts(attempts);

    add_row_label(out, y, arena_printf(arena, "#%.0f", field_number(json_array_get(attempts, 0), "id")));
    buffer_printf(out, "<line x2=\"%.2f%%\" y1=\"%zu\" y2=\"%zu\"/>",
                  percent(axis, since_first(attempts, count - 1)), y, y);
    for (size_t i = 0; i < count; i++) {
        const json_t *attempt = json_array_get(attempts, i),
                     *before = json_array_get(attempts, i ? i - 1 : 0);
        double x = percent(axis, since_first(attempts, i)),
               previous = percent(axis, since_first(attempts, i ? i - 1 : 0));
        const char *gap =
            html_duration(arena, field_number(attempt, "started_ms") - field_number(before, "finished_ms"));

        buffer_printf(
            out, "<circle class=\"%s\" cx=\"%.2f%%\" cy=\"%zu\" r=\"5\"><title>%s%s%s</title></circle>",
            html_status_tone(attempt), x, y, html_brief(arena, field_text(attempt, "label"), LONGEST_LABEL),
            i ? ", after " : "", i ? gap : "");
        if (x - previous >= LEAST_LABELLED_PERCENT / 2.0)
            buffer_printf(out, "<text%s x=\"%.2f%%\" y=\"%zu\">%s</text>",
                          x - previous < LEAST_LABELLED_PERCENT ? " class=\"tight\"" : "", (x + previous) / 2,
                          y - 6, gap);
        add_status_key(keys, attempt);
    }
    buffer_add_char(out, '\n');
}

void html_gaps_figure(struct buffer *out, const struct indexed_check *check)
{
    struct arena *arena = out->arena;
    json_t *evidence = must_have(json_array()), *attempts;
    const json_t *drawn[MOST_SERIES];
    const char *key;
    size_t count = 0, rows = 0;
    double longest = 0;
    bool is_cut = false;

    for (size_t i = 0; i < check->evidence_count; i++)
        json_array_append(evidence, (json_t *)check->evidence[i]->json);

    json_t *series = checks_grouped(arena, evidence, series_key);

    json_decref(evidence);
    json_object_foreach (series, key, attempts) {
        if (json_array_size(attempts) < 2 || ++count > MOST_SERIES)
            continue;
        drawn[rows++] = attempts;
        longest = fmax(longest, since_first(attempts, drawn_attempts(attempts) - 1));
        is_cut |= json_array_size(attempts) > MOST_ATTEMPTS;
    }
    if (rows == 0)
        return;

    struct axis axis = axis_for(longest, rows * SERIES_ROW + 4);
    struct buffer keys = buffer_new(arena);

    open_figure(out, axis, "The gaps between attempts",
                arena_printf(arena,
                             "%s, each timed from its first attempt.%s A dot is an attempt, coloured by "
                             "kontrak's response.%s",
                             count_text(arena, (double)count, "repeated request"),
                             cut_notice(arena, count, rows),
                             is_cut ? arena_printf(arena, " A row ends after %d.", MOST_ATTEMPTS) : ""));
    for (size_t i = 0; i < rows; i++)
        add_series(out, &keys, axis, drawn[i], (i + 1) * SERIES_ROW - 6);
    close_figure(out, &keys);
}
