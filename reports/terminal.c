/* The report that ends a run. What needs no action comes first, so that the findings stay on the screen. */
#include "kontrak/reports/report.h"

#include "annotations.h"
#include "baseline.h"
#include "exchange.h"
#include "findings.h"
#include "history.h"
#include "kontrak/result/notes.h"
#include "next_step.h"
#include "page.h"
#include "text.h"

#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { WIDEST_NAME = 32, DETAIL_COLUMN = PAGE_INDENT + 10, BRIEF_LINES = 3 };

/* Past these, the short report sums up. */
enum { MOST_PASSES_TOLD = 12, MOST_SUBJECTS = 3, MOST_LISTED = 12, MOST_REPEATS = 3, MOST_CASES = 6 };

#define UNCUT SIZE_MAX

static enum style verdict_style(const json_t *check_or_result)
{
    if (field_is(check_or_result, "verdict", "pass"))
        return STYLE_GOOD;
    if (field_is(check_or_result, "verdict", "fail"))
        return STYLE_BAD;
    if (field_is(check_or_result, "verdict", "warn") || field_is(check_or_result, "verdict", "waived"))
        return STYLE_DOUBTFUL;
    return STYLE_UNKNOWN;
}

static void put_field(struct page *page, size_t column, enum style style, const char *text)
{
    page_tab(page, column);
    page_put(page, style, text);
}

static void print_remark(struct page *page, enum style style, const char *label, const char *text)
{
    page_put(page, style, label);
    page_tab(page, PAGE_INDENT);
    page_wrap(page, STYLE_PLAIN, text, UNCUT);
}

static void print_heading(struct page *page, const json_t *result)
{
    const char *version = field_text(result, "version");

    page_put(page, STYLE_DIM, arena_printf(page->arena, "kontrak%s%s", *version ? " " : "", version));
    put_field(page, 0, STYLE_BOLD, field_text(result, "name"));
    put_field(page, 0, STYLE_PLAIN, field_text(result, "target"));
    page_end_line(page);
}

/* Where the text after the groups' names lines up. */
static size_t column_after(struct arena *arena, json_t *groups)
{
    size_t widest = 0;
    const char *name;
    const json_t *group;

    json_object_foreach (groups, name, group) {
        size_t width = text_width(text_visible(arena, name));

        if (width > widest && width <= WIDEST_NAME)
            widest = width;
    }
    return PAGE_INDENT + widest + 2;
}

static const char *subjects_text(struct arena *arena, const json_t *checks, size_t most)
{
    json_t *first = json_kept(arena, json_array()), *seen = json_kept(arena, json_object()), *check;
    size_t i;

    json_array_foreach (checks, i, check) {
        if (*field_text(check, "subject"))
            json_object_set_nocheck(seen, field_text(check, "subject"), check);
        if (json_object_size(seen) <= most)
            json_array_append(first, check);
    }
    const char *names = checks_joined(arena, first, "subject");

    if (json_object_size(seen) <= most)
        return names;
    return arena_printf(arena, "%s and %zu more", names, json_object_size(seen) - most);
}

static void print_pass(struct page *page, const json_t *checks, size_t column, bool is_whole)
{
    const json_t *first = json_array_get(checks, 0);
    const char *subjects = subjects_text(page->arena, checks, is_whole ? SIZE_MAX : MOST_SUBJECTS);

    page_put(page, STYLE_GOOD, "PASS");
    put_field(page, PAGE_INDENT, STYLE_PLAIN, field_text(first, "id"));
    page_tab(page, column);
    if (json_array_size(checks) > 1) {
        page_wrap(page, STYLE_PLAIN, subjects, UNCUT);
        return;
    }
    page_put(page, STYLE_PLAIN, subjects);
    page_tab(page, column);
    page_wrap(page, STYLE_DIM, field_text(first, "message"), UNCUT);
}

static const char *group_of_pass(struct arena *arena, const json_t *checks)
{
    return check_group(arena, json_array_get(checks, 0));
}

static const char *id_if_judged(struct arena *arena, const json_t *check)
{
    (void)arena;
    return field_is(check, "verdict", "skip") ? NULL : field_text(check, "id");
}

/* Such as "replay, concurrent (1 of 5)", where four subjects of the second did not pass. */
static const char *names_in_group(struct arena *arena, const json_t *group, const json_t *judged)
{
    struct buffer names = buffer_new(arena);
    const json_t *passes;
    size_t i;

    json_array_foreach (group, i, passes) {
        const char *id = field_text(json_array_get(passes, 0), "id"), *dot = strchr(id, '.');
        size_t subjects = json_array_size(json_object_get(judged, id));

        buffer_printf(&names, "%s%s", i ? ", " : "", dot ? dot + 1 : id);
        if (json_array_size(passes) < subjects)
            buffer_printf(&names, " (%zu of %zu)", json_array_size(passes), subjects);
    }
    return names.data;
}

static void print_passes_by_group(struct page *page, const json_t *result, json_t *by_id)
{
    struct arena *arena = page->arena;
    const json_t *judged = checks_grouped(arena, json_object_get(result, "checks"), id_if_judged);
    json_t *lists = json_kept(arena, json_array()), *each;
    const char *name;

    json_object_foreach (by_id, name, each)
        json_array_append(lists, each);
    json_t *groups = checks_grouped(arena, lists, group_of_pass);
    size_t column = column_after(arena, groups);

    json_object_foreach (groups, name, each) {
        page_put(page, STYLE_GOOD, "PASS");
        put_field(page, PAGE_INDENT, STYLE_BOLD, name);
        page_tab(page, column);
        page_wrap(page, STYLE_PLAIN, names_in_group(arena, each, judged), UNCUT);
    }
}

static void print_passes(struct page *page, const json_t *result, bool is_whole)
{
    json_t *by_id = result_passes(page->arena, result), *passes;
    size_t column = column_after(page->arena, by_id);
    const char *id;

    if (!is_whole && json_object_size(by_id) > MOST_PASSES_TOLD) {
        print_passes_by_group(page, result, by_id);
        return;
    }
    json_object_foreach (by_id, id, passes)
        print_pass(page, passes, column, is_whole);
}

static void print_skips(struct page *page, const json_t *result)
{
    json_t *groups = result_skips(page->arena, result), *group;
    size_t column = column_after(page->arena, groups);
    const char *cause;

    json_object_foreach (groups, cause, group) {
        page_put(page, STYLE_DIM, "SKIP");
        put_field(page, PAGE_INDENT, STYLE_PLAIN, cause);
        page_tab(page, column);
        page_wrap(page, STYLE_DIM, skips_text(page->arena, group), UNCUT);
    }
}

static bool is_untested(const json_t *item)
{
    return field_is(item, "status", "untested") || !*field_text(item, "status");
}

static void print_unjudged(struct page *page, const json_t *result)
{
    struct arena *arena = page->arena;
    json_t *groups = result_skips(arena, result), *each;
    size_t skipped = 0, untested = 0, i;
    const char *cause;

    json_object_foreach (groups, cause, each)
        skipped += json_array_size(each);
    json_array_foreach (json_object_get(result, "checklist"), i, each)
        untested += is_untested(each);
    if (skipped + untested == 0)
        return;
    struct buffer counts = buffer_new(arena);

    if (skipped > 0)
        add_clause(&counts, "", count_text(arena, (double)skipped, "check"));
    if (untested > 0)
        add_clause(&counts, " and ", count_text(arena, (double)untested, "checklist item"));
    print_remark(page, STYLE_DIM, "SKIP",
                 arena_printf(arena, "not judged: %s; -v says which and why", counts.data));
}

/* Enough to come to the response's status, and a line more for the start of its body. */
static size_t excerpt_lines(const struct page *page, const char *text)
{
    const char *arrow = strstr(text, " ->");
    size_t before = arrow ? (size_t)(arrow - text) : 0;

    return 2 + before / (page->width > DETAIL_COLUMN ? page->width - DETAIL_COLUMN : 1);
}

static void print_detail(struct page *page, const struct detail *detail)
{
    page_tab(page, *detail->label ? DETAIL_COLUMN : PAGE_INDENT);
    if (detail->kind == DETAIL_TO_PASTE)
        page_put_whole(page, detail->text);
    else if (detail->kind == DETAIL_EXCERPT)
        page_wrap(page, STYLE_PLAIN, detail->text, excerpt_lines(page, detail->text));
    else
        page_wrap(page, STYLE_PLAIN, detail->text, UNCUT);
}

static void print_title(struct page *page, const json_t *finding, bool is_whole)
{
    const json_t *check = json_array_get(finding, 0);

    page_gap(page);
    page_put(page, verdict_style(check), finding_label(check));
    put_field(page, PAGE_INDENT, STYLE_BOLD, finding_name(page->arena, finding));
    page_tab(page, 0);
    page_wrap(page, STYLE_PLAIN, subjects_text(page->arena, finding, is_whole ? SIZE_MAX : MOST_LISTED),
              UNCUT);
}

/* All but the command, which is to be the last line. */
static void print_finding(struct page *page, const json_t *result, const json_t *finding, bool is_whole)
{
    const json_t *check = json_array_get(finding, 0);
    const struct detail *detail =
        finding_details(page->arena, result, finding, is_whole ? SIZE_MAX : MOST_CASES);

    print_title(page, finding, is_whole);
    for (; detail->label && strcmp(detail->label, "rerun") != 0; detail++) {
        put_field(page, PAGE_INDENT, STYLE_DIM, detail->label);
        /* Nothing else can be judged until the control works, so it is shown in full. */
        if (check_is_of_control(check) && detail->kind == DETAIL_EXCERPT)
            page_put_exchange(page, DETAIL_COLUMN, check_exchange(result, check), BRIEF_LINES);
        else
            print_detail(page, detail);
    }
    page_put_history(page, DETAIL_COLUMN, check);
}

static void print_rerun(struct page *page, const json_t *finding)
{
    const char *command = field_text(json_array_get(finding, 0), "rerun");

    if (!*command)
        return;
    put_field(page, PAGE_INDENT, STYLE_DIM, "rerun");
    page_tab(page, DETAIL_COLUMN);
    page_put_whole(page, command);
}

/* Findings share it if they differ in little but their subject. */
static const char *likeness(struct arena *arena, const json_t *finding)
{
    const json_t *check = json_array_get(finding, 0);

    if (*field_text(check, "probe"))
        return "probe";
    if (json_array_size(finding) > 1)
        return arena_printf(arena, "%p", (const void *)finding);
    return arena_printf(arena, "%s %s %s %s", finding_label(check), field_text(check, "id"),
                        field_text(check, "baseline"), waiver_text(arena, check));
}

static const char *what_it_says(struct arena *arena, const json_t *finding)
{
    const json_t *check = json_array_get(finding, 0);

    (void)arena;
    return field_text(check, *field_text(check, "probe") ? "probe" : "message");
}

/* The findings after the first of their kind: their subjects, and their words where those differ. */
static void print_repeats(struct page *page, const json_t *alike)
{
    struct arena *arena = page->arena;
    json_t *groups = checks_grouped(arena, alike, what_it_says), *group, *finding;
    const json_t *first = json_array_get(alike, 0);
    const char *words;
    size_t i;

    json_object_foreach (groups, words, group) {
        json_t *checks = json_kept(arena, json_array());

        json_array_foreach (group, i, finding)
            if (finding != first)
                json_array_extend(checks, finding);
        if (json_array_size(checks) == 0)
            continue;
        put_field(page, PAGE_INDENT, STYLE_DIM, "also");
        page_tab(page, DETAIL_COLUMN);
        page_wrap(page, STYLE_BOLD, checks_joined(arena, checks, "subject"), UNCUT);
        if (json_array_get(group, 0) == first)
            continue;
        page_tab(page, DETAIL_COLUMN);
        if (*field_text(json_array_get(checks, 0), "probe"))
            page_put_whole(page, words);
        else
            page_wrap(page, STYLE_PLAIN, words, UNCUT);
    }
}

static bool is_waived_by_baseline(const json_t *check)
{
    return field_is(check, "verdict", "waived") && field_is(check, "baseline", "known");
}

static void print_findings(struct page *page, const json_t *result, bool is_whole)
{
    json_t *kinds = checks_grouped(page->arena, result_findings(page->arena, result), likeness), *alike;
    const char *key;

    json_object_foreach (kinds, key, alike) {
        const json_t *first = json_array_get(alike, 0);

        if (!is_whole && is_waived_by_baseline(json_array_get(first, 0)))
            continue;
        if (!is_whole && json_array_size(alike) > MOST_REPEATS) {
            print_finding(page, result, first, false);
            print_repeats(page, alike);
            print_rerun(page, first);
            continue;
        }
        for (size_t i = 0; i < json_array_size(alike); i++) {
            print_finding(page, result, json_array_get(alike, i), is_whole);
            print_rerun(page, json_array_get(alike, i));
        }
    }
}

static void print_baseline(struct page *page, const json_t *result, bool is_whole)
{
    const struct detail *each = baseline_details(page->arena, result, is_whole ? SIZE_MAX : MOST_LISTED);

    for (; each->label; each++) {
        char *label = arena_strdup(page->arena, each->label);

        for (char *at = label; *at; at++)
            *at = (char)toupper((unsigned char)*at);
        print_remark(page, STYLE_DOUBTFUL, label, each->text);
    }
}

static void print_notes(struct page *page, const json_t *notes, bool is_whole)
{
    size_t required = 0;

    for (size_t i = 0; i < json_array_size(notes); i++) {
        const char *note = json_string_value(json_array_get(notes, i));

        if (note && (is_whole || !strstr(note, NOTE_OF_REQUIRED) || required++ < MOST_REPEATS))
            print_remark(page, STYLE_DOUBTFUL, "NOTE", note);
    }
    if (required > MOST_REPEATS)
        print_remark(
            page, STYLE_DOUBTFUL, "NOTE",
            arena_printf(page->arena, "%zu more required checks were not judged.", required - MOST_REPEATS));
}

static enum style status_style(const json_t *item)
{
    if (field_is(item, "status", "pass") || field_is(item, "status", "attested"))
        return STYLE_GOOD;
    if (field_is(item, "status", "fail"))
        return STYLE_BAD;
    return field_is(item, "status", "partial") ? STYLE_DOUBTFUL : STYLE_DIM;
}

static void print_checklist(struct page *page, const json_t *items, bool is_whole)
{
    enum { STATUS_COLUMN = 2, ID_COLUMN = 12, TITLE_COLUMN = 25 };
    size_t shown = 0;

    for (size_t i = 0; i < json_array_size(items); i++) {
        const json_t *item = json_array_get(items, i);
        const char *status = field_text(item, "status"), *attested = attestation_text(page->arena, item);
        enum style style = status_style(item);

        if (!is_whole && is_untested(item))
            continue;
        if (shown++ == 0) {
            page_put(page, STYLE_BOLD, "Checklist");
            page_end_line(page);
        }
        put_field(page, STATUS_COLUMN, style, *status ? status : "untested");
        put_field(page, ID_COLUMN, STYLE_DIM, field_text(item, "id"));
        page_tab(page, TITLE_COLUMN);
        page_wrap(page, style == STYLE_DIM ? STYLE_DIM : STYLE_PLAIN, field_text(item, "title"), UNCUT);
        if (*attested) {
            page_tab(page, TITLE_COLUMN);
            page_wrap(page, STYLE_DIM, attested, UNCUT);
        }
    }
}

static void print_next_step(struct page *page, const json_t *result)
{
    const char *text = next_step_text(page->arena, result);

    if (*text)
        print_remark(page, STYLE_DIM, "NEXT", text);
}

static void print_summary(struct page *page, const json_t *result)
{
    page_put(page, verdict_style(result), finding_label(result));
    page_tab(page, PAGE_INDENT);
    page_wrap(page, STYLE_BOLD, result_summary(page->arena, result), UNCUT);
}

void report_terminal(FILE *out, const json_t *result, bool is_whole)
{
    struct page page = page_open(out);
    const char *github = getenv("GITHUB_ACTIONS");

    if (github && *github)
        render_annotations(&page.text, result);
    print_heading(&page, result);
    page_gap(&page);
    print_passes(&page, result, is_whole);
    page_gap(&page);
    if (is_whole)
        print_skips(&page, result);
    print_findings(&page, result, is_whole);
    page_gap(&page);
    print_baseline(&page, result, is_whole);
    print_notes(&page, json_object_get(result, "notes"), is_whole);
    page_gap(&page);
    print_checklist(&page, json_object_get(result, "checklist"), is_whole);
    page_gap(&page);
    if (!is_whole)
        print_unjudged(&page, result);
    print_next_step(&page, result);
    print_summary(&page, result);
    page_close(&page, out);
}
