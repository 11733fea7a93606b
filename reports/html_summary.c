/* The top of the page: the verdict, what led to it, and what was audited. */
#include "html_parts.h"

#include "baseline.h"
#include "findings.h"
#include "html_text.h"
#include "result.h"

#include <stdint.h>
#include <string.h>

enum { MOST_FINDINGS = 5, LONGEST_MESSAGE = 200 };

static void add_verdict(struct buffer *out, const struct index *index)
{
    const char *verdict = verdict_of(index->result);
    size_t before = 0;

    buffer_printf(out, "<p class=\"verdict\"><strong>%s</strong> <span>%s</span></p>\n", verdict,
                  ranks_text(out->arena, &index->ranks));
    buffer_add_string(out, "<svg class=\"shares\" aria-hidden=\"true\">");
    for (enum rank rank = 0; rank < RANK_COUNT; rank++) {
        size_t count = index->ranks.counts[rank];

        if (count)
            buffer_printf(out, "<rect class=\"%s\" x=\"%.2f%%\" width=\"%.2f%%\" height=\"100%%\"/>",
                          rank_words[rank].verdict, 100.0 * (double)before / (double)index->check_count,
                          100.0 * (double)count / (double)index->check_count);
        before += count;
    }
    buffer_add_string(out, "</svg>\n");
}

static void add_remark(struct buffer *out, const char *tone, const char *label, const char *markup)
{
    buffer_printf(out, "<li><span class=\"badge %s\">%s</span> <span>%s</span></li>\n", tone, label, markup);
}

static bool is_finding(const struct indexed_check *check)
{
    return rank_is_finding(check->rank);
}

static bool is_required_but_skipped(const struct indexed_check *check)
{
    return check_is_required_skip(check->json);
}

/* How many results, from `first` on, have its id and verdict, and are required if it is. */
static size_t count_alike(const struct index *index, size_t first)
{
    struct indexed_check *const *checks = index->checks + first;
    size_t count = 1;

    while (first + count < index->check_count && checks[count]->rank == checks[0]->rank &&
           is_required_but_skipped(checks[count]) == is_required_but_skipped(checks[0]) &&
           field_is(checks[count]->json, "id", field_text(checks[0]->json, "id")))
        count++;
    return count;
}

static void add_finding(struct buffer *out, const struct indexed_check *check, size_t subjects)
{
    struct arena *arena = out->arena;
    bool is_skip = check->rank == RANK_SKIP;
    const char *verdict = rank_words[check->rank].verdict;

    add_remark(out, is_skip ? "inconclusive" : verdict, is_skip ? "required" : verdict,
               arena_printf(arena,
                            "<a href=\"#c%zu\">%s</a> <code>%s%s</code> <span class=\"message\">%s%s</span>",
                            check->number, html_check_name(arena, check->json),
                            html_field(arena, check->json, "subject"),
                            subjects > 1 ? arena_printf(arena, " and %zu more", subjects - 1) : "",
                            is_skip ? "skipped: " : "",
                            html_brief(arena, field_text(check->json, "message"), LONGEST_MESSAGE)));
}

static void add_findings(struct buffer *out, const struct index *index,
                         bool (*is_listed)(const struct indexed_check *check))
{
    size_t shown = 0, left_out = 0;

    for (size_t i = 0, alike; i < index->check_count; i += alike) {
        alike = count_alike(index, i);
        if (!is_listed(index->checks[i]))
            continue;
        if (shown++ < MOST_FINDINGS)
            add_finding(out, index->checks[i], alike);
        else
            left_out += alike;
    }
    if (left_out)
        buffer_printf(out, "<li><span></span> <span class=\"message\">and %zu more below</span></li>\n",
                      left_out);
}

static void add_shards(struct buffer *out, const json_t *result)
{
    const json_t *shard = json_object_get(result, "shard"),
                 *missing = json_object_get(result, "missing_shards");
    struct buffer numbers = buffer_new(out->arena);

    if (json_is_object(shard))
        add_remark(out, "partial", "shard",
                   arena_printf(out->arena,
                                "This is only shard %.0f of %.0f. <code>kontrak report</code> merges them.",
                                field_number(shard, "index"), field_number(shard, "count")));
    for (size_t i = 0; i < json_array_size(missing); i++)
        buffer_printf(&numbers, "%s%.0f", i ? ", " : "", json_number_value(json_array_get(missing, i)));
    if (numbers.length)
        add_remark(out, "inconclusive", "incomplete",
                   arena_printf(out->arena, "Missing from this merged result: shard%s %s.",
                                json_array_size(missing) == 1 ? "" : "s", numbers.data));
}

static void add_idle_waivers(struct buffer *out, const json_t *result, const char *status, const char *tone)
{
    size_t count = result_count_waivers(result, status);

    if (count)
        add_remark(out, tone, status,
                   arena_printf(out->arena, "<a href=\"#waivers\">%s</a> waived nothing.",
                                count_text(out->arena, (double)count, "waiver")));
}

static void add_baseline(struct buffer *out, const json_t *result)
{
    for (const struct detail *each = baseline_details(out->arena, result, SIZE_MAX); each->label; each++) {
        const char *tone = "skip";

        if (strcmp(each->label, "new") == 0)
            tone = "fail";
        else if (strcmp(each->label, "fixed") == 0)
            tone = "pass";
        add_remark(out, tone, each->label, html_text(out->arena, each->text));
    }
}

static void add_remarks(struct buffer *out, const struct index *index)
{
    const json_t *result = index->result, *notes = json_object_get(result, "notes");
    struct buffer list = buffer_new(out->arena);

    if (field_number(result, "interrupted") > 0)
        add_remark(&list, "inconclusive", "interrupted",
                   arena_printf(out->arena,
                                "Signal %.0f stopped the run. What had not finished is inconclusive.",
                                field_number(result, "interrupted")));
    add_shards(&list, result);
    if (result_judged_nothing(result))
        add_remark(&list, "inconclusive", "note", "Nothing was judged.");
    add_findings(&list, index, is_finding);
    add_findings(&list, index, is_required_but_skipped);
    if (json_is_true(json_object_get(result, "strict")) && index->ranks.counts[RANK_WARN])
        add_remark(&list, "fail", "strict", "Warnings fail this run, under <code>--strict</code>.");
    add_baseline(&list, result);
    add_idle_waivers(&list, result, "expired", "warn");
    add_idle_waivers(&list, result, "unused", "skip");
    for (size_t i = 0; i < json_array_size(notes); i++)
        if (json_is_string(json_array_get(notes, i)))
            add_remark(&list, "skip", "note",
                       html_text(out->arena, json_string_value(json_array_get(notes, i))));
    if (list.length)
        buffer_printf(out, "<ul class=\"remarks\">\n%s</ul>\n", list.data);
}

static void add_facts(struct buffer *out, const json_t *result)
{
    struct arena *arena = out->arena;

    buffer_add_string(out, "<dl class=\"run\">\n");
    html_fact(out, "Target", html_field(arena, result, "target"));
    html_fact(out, "Started", html_field(arena, result, "started"));
    if (json_is_number(json_object_get(result, "duration_ms")))
        html_fact(out, "Took", html_duration(arena, field_number(result, "duration_ms")));
    if (json_is_number(json_object_get(result, "requests")))
        html_fact(out, "Requests", arena_printf(arena, "%.0f", field_number(result, "requests")));
    html_fact(out, "kontrak", html_field(arena, result, "version"));
    html_fact(out, "Contract", html_field(arena, result, "contract_digest"));
    buffer_add_string(out, "</dl>\n");
}

void html_summary(struct buffer *out, const struct index *index)
{
    const char *name = html_field(out->arena, index->result, "name");

    buffer_printf(
        out, "<header>\n<p class=\"kind\">Contract audit</p>\n<h1>%s</h1>\n<div class=\"card outcome %s\">\n",
        *name ? name : "kontrak report", verdict_of(index->result));
    add_verdict(out, index);
    add_remarks(out, index);
    add_facts(out, index->result);
    buffer_add_string(out, "</div>\n</header>\n");
}
