/* The report that ends a run. What needs no action comes first, so that the findings stay on the screen. */
#include "kontrak/reports/report.h"

#include "annotations.h"
#include "exchange.h"
#include "findings.h"
#include "history.h"
#include "next_step.h"
#include "page.h"
#include "text.h"

#include <stdlib.h>
#include <string.h>

enum { WIDEST_NAME = 32, DETAIL_COLUMN = PAGE_INDENT + 10, BRIEF_LINES = 3, DETAIL_LINES = 8 };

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

static void print_passes(struct page *page, const json_t *result)
{
    json_t *groups = result_passes(page->arena, result), *group;
    size_t column = column_after(page->arena, groups);
    const char *id;

    json_object_foreach (groups, id, group) {
        page_put(page, STYLE_GOOD, "PASS");
        put_field(page, PAGE_INDENT, STYLE_PLAIN, id);
        put_field(page, column, STYLE_PLAIN, checks_joined(page->arena, group, "subject"));
        if (json_array_size(group) == 1)
            put_field(page, column, STYLE_DIM, field_text(json_array_get(group, 0), "message"));
        page_end_line(page);
    }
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
        page_wrap(page, STYLE_DIM, skips_text(page->arena, group), BRIEF_LINES);
    }
}

static void print_finding(struct page *page, const json_t *result, const json_t *finding)
{
    struct arena *arena = page->arena;
    const json_t *check = json_array_get(finding, 0);

    page_gap(page);
    page_put(page, verdict_style(check), finding_label(check));
    put_field(page, PAGE_INDENT, STYLE_BOLD, finding_name(arena, finding));
    page_tab(page, 0);
    page_wrap(page, STYLE_PLAIN, checks_joined(arena, finding, "subject"), BRIEF_LINES);
    for (const struct detail *detail = finding_details(arena, result, finding); detail->label; detail++) {
        put_field(page, PAGE_INDENT, STYLE_DIM, detail->label);
        page_tab(page, *detail->label ? DETAIL_COLUMN : PAGE_INDENT);
        /* Nothing else can be judged until the control works, so it is shown in full. */
        if (check_is_of_control(check) && strcmp(detail->label, "exchange") == 0)
            page_put_exchange(page, DETAIL_COLUMN, check_exchange(result, check), BRIEF_LINES);
        else
            page_wrap(page, STYLE_PLAIN, detail->text, detail->is_one_line ? 1 : DETAIL_LINES);
    }
    page_put_history(page, DETAIL_COLUMN, check);
}

static void print_findings(struct page *page, const json_t *result)
{
    const json_t *findings = result_findings(page->arena, result);

    for (size_t i = 0; i < json_array_size(findings); i++)
        print_finding(page, result, json_array_get(findings, i));
}

static void print_notes(struct page *page, const json_t *notes)
{
    for (size_t i = 0; i < json_array_size(notes); i++) {
        const char *note = json_string_value(json_array_get(notes, i));

        if (!note)
            continue;
        page_put(page, STYLE_DOUBTFUL, "NOTE");
        page_tab(page, PAGE_INDENT);
        page_wrap(page, STYLE_PLAIN, note, DETAIL_LINES);
    }
}

static enum style status_style(const json_t *item)
{
    if (field_is(item, "status", "pass") || field_is(item, "status", "attested"))
        return STYLE_GOOD;
    if (field_is(item, "status", "fail"))
        return STYLE_BAD;
    return field_is(item, "status", "partial") ? STYLE_DOUBTFUL : STYLE_DIM;
}

static void print_checklist(struct page *page, const json_t *items)
{
    enum { STATUS_COLUMN = 2, ID_COLUMN = 12, TITLE_COLUMN = 25 };

    if (json_array_size(items) == 0)
        return;
    page_put(page, STYLE_BOLD, "Checklist");
    page_end_line(page);
    for (size_t i = 0; i < json_array_size(items); i++) {
        const json_t *item = json_array_get(items, i);
        const char *status = field_text(item, "status"), *attested = attestation_text(page->arena, item);
        enum style style = status_style(item);

        put_field(page, STATUS_COLUMN, style, *status ? status : "untested");
        put_field(page, ID_COLUMN, STYLE_DIM, field_text(item, "id"));
        page_tab(page, TITLE_COLUMN);
        page_wrap(page, style == STYLE_DIM ? STYLE_DIM : STYLE_PLAIN, field_text(item, "title"), BRIEF_LINES);
        if (*attested) {
            page_tab(page, TITLE_COLUMN);
            page_wrap(page, STYLE_DIM, attested, BRIEF_LINES);
        }
    }
}

static void print_next_step(struct page *page, const json_t *result)
{
    const char *text = next_step_text(page->arena, result);

    if (!*text)
        return;
    page_put(page, STYLE_DIM, "NEXT");
    page_tab(page, PAGE_INDENT);
    page_wrap(page, STYLE_PLAIN, text, BRIEF_LINES);
}

static void print_summary(struct page *page, const json_t *result)
{
    page_put(page, verdict_style(result), finding_label(result));
    page_tab(page, PAGE_INDENT);
    page_wrap(page, STYLE_BOLD, result_summary(page->arena, result), DETAIL_LINES);
}

void report_terminal(FILE *out, const json_t *result)
{
    struct page page = page_open(out);
    const char *github = getenv("GITHUB_ACTIONS");

    if (github && *github)
        render_annotations(&page.text, result);
    print_heading(&page, result);
    page_gap(&page);
    print_passes(&page, result);
    page_gap(&page);
    print_skips(&page, result);
    print_findings(&page, result);
    page_gap(&page);
    print_notes(&page, json_object_get(result, "notes"));
    page_gap(&page);
    print_checklist(&page, json_object_get(result, "checklist"));
    page_gap(&page);
    print_next_step(&page, result);
    print_summary(&page, result);
    page_close(&page, out);
}
