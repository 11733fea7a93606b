/* The report that ends a run. What needs no action comes first, so that the findings stay on the screen. */
#include "kontrak/reports/report.h"

#include "kontrak/base/clock.h"
#include "page.h"
#include "result.h"
#include "text.h"

#include <string.h>

enum { WIDEST_NAME = 32, DETAIL_COLUMN = PAGE_INDENT + 10, BRIEF_LINES = 3, DETAIL_LINES = 8 };

/* In the order of the findings and of the summary's counts. */
static const struct verdict {
    const char *name, *label, *counted;
    enum style style;
    bool is_finding;
} verdicts[] = {
    {"pass", "PASS", "passed", STYLE_GOOD, false},
    {"fail", "FAIL", "failed", STYLE_BAD, true},
    {"warn", "WARN", "warned", STYLE_DOUBTFUL, true},
    {"inconclusive", "INCONCLUSIVE", "inconclusive", STYLE_UNKNOWN, true},
    {"waived", "WAIVED", "waived", STYLE_DOUBTFUL, true},
    {"skip", "SKIP", "skipped", STYLE_DIM, false},
};

static const struct verdict *verdict_shown(const json_t *check_or_result)
{
    const struct verdict *verdict = verdicts;

    while (strcmp(verdict->name, verdict_of(check_or_result)) != 0)
        verdict++;
    return verdict;
}

static void put_field(struct page *page, size_t column, enum style style, const char *text)
{
    page_tab(page, column);
    page_put(page, style, text);
}

static const char *counted(struct arena *arena, double count, const char *noun)
{
    return arena_printf(arena, "%.0f %s%s", count, noun, count == 1 ? "" : "s");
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

static const char *pass_key(struct arena *arena, const json_t *check)
{
    (void)arena;
    return field_is(check, "verdict", "pass") ? field_text(check, "id") : NULL;
}

static void print_passes(struct page *page, const json_t *checks)
{
    json_t *groups = checks_grouped(page->arena, checks, pass_key), *group;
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

static const char *missing_key(struct arena *arena, const json_t *check)
{
    if (!field_is(check, "verdict", "skip") || !*field_text(check, "missing"))
        return NULL;
    return arena_printf(arena, "add %s", field_text(check, "missing"));
}

static const char *other_skip_key(struct arena *arena, const json_t *check)
{
    if (!field_is(check, "verdict", "skip") || missing_key(arena, check))
        return NULL;
    if (field_is(check, "reason", "not-applicable"))
        return "not applicable";
    return field_is(check, "reason", "deselected") ? "deselected" : "not run";
}

static void print_skips(struct page *page, const json_t *checks)
{
    json_t *groups = checks_grouped(page->arena, checks, missing_key), *group;
    const char *name;

    json_object_update(groups, checks_grouped(page->arena, checks, other_skip_key));

    size_t column = column_after(page->arena, groups);

    json_object_foreach (groups, name, group) {
        page_put(page, STYLE_DIM, "SKIP");
        put_field(page, PAGE_INDENT, STYLE_PLAIN, name);
        page_tab(page, column);
        if (strcmp(name, "deselected") == 0)
            page_wrap(page, STYLE_DIM, counted(page->arena, (double)json_array_size(group), "check"), 1);
        else
            page_wrap(page, STYLE_DIM, checks_joined(page->arena, group, "id"), BRIEF_LINES);
    }
}

static void print_detail(struct page *page, const char *label, const char *text, size_t max_lines)
{
    if (!*text)
        return;
    put_field(page, PAGE_INDENT, STYLE_DIM, label);
    page_tab(page, *label ? DETAIL_COLUMN : PAGE_INDENT);
    page_wrap(page, STYLE_PLAIN, text, max_lines);
}

static bool is_control(const json_t *check)
{
    return json_is_true(json_object_get(check, "control"));
}

/* Results with one cause share a key, and any other has a key of its own. */
static const char *finding_key(struct arena *arena, const json_t *check)
{
    const char *message = field_text(check, "message");

    if (!verdict_shown(check)->is_finding)
        return NULL;
    if (*message && (is_control(check) || field_is(check, "verdict", "inconclusive")))
        return arena_printf(arena, "%s %s", verdict_of(check), message);
    return arena_printf(arena, "%p", (const void *)check);
}

static void print_finding(struct page *page, const json_t *result, const json_t *group)
{
    struct arena *arena = page->arena;
    const json_t *check = json_array_get(group, 0);
    const char *ids = checks_joined(arena, group, "id");
    bool is_one_check = field_is(check, "id", ids);

    page_gap(page);
    page_put(page, verdict_shown(check)->style, verdict_shown(check)->label);
    put_field(page, PAGE_INDENT, STYLE_BOLD,
              is_one_check ? ids : counted(arena, (double)json_array_size(group), "check"));
    page_tab(page, 0);
    page_wrap(page, STYLE_PLAIN, checks_joined(arena, group, "subject"), BRIEF_LINES);
    print_detail(page, "", field_text(check, "message"), DETAIL_LINES);
    print_detail(page, "expected", field_text(check, "expected"), DETAIL_LINES);
    print_detail(page, "actual", field_text(check, "actual"), DETAIL_LINES);
    /* A check's advice is about its own rule, which a blocked check never came to. */
    if (is_one_check && !is_control(check))
        print_detail(page, "fix", field_text(check, "fix"), DETAIL_LINES);
    print_detail(page, "exchange", exchange_summary(arena, check_last_exchange(result, check)), 1);
    if (is_one_check)
        print_detail(page, "contract", check_source(arena, check), 1);
    else
        print_detail(page, "blocked", ids, DETAIL_LINES);
}

static void print_findings(struct page *page, const json_t *result)
{
    json_t *groups = checks_grouped(page->arena, json_object_get(result, "checks"), finding_key), *group;
    const char *key;

    for (const struct verdict *verdict = verdicts; verdict < verdicts + COUNT_OF(verdicts); verdict++)
        json_object_foreach (groups, key, group)
            if (verdict_shown(json_array_get(group, 0)) == verdict)
                print_finding(page, result, group);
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
        const char *status = field_text(item, "status");
        enum style style = status_style(item);

        put_field(page, STATUS_COLUMN, style, *status ? status : "untested");
        put_field(page, ID_COLUMN, STYLE_DIM, field_text(item, "id"));
        page_tab(page, TITLE_COLUMN);
        page_wrap(page, style == STYLE_DIM ? STYLE_DIM : STYLE_PLAIN, field_text(item, "title"), BRIEF_LINES);
    }
}

static void add_clause(struct buffer *out, const char *separator, const char *clause)
{
    buffer_printf(out, "%s%s", out->length ? separator : "", clause);
}

static void print_summary(struct page *page, const json_t *result)
{
    struct arena *arena = page->arena;
    struct buffer line = buffer_new(arena);
    bool has_requests = json_is_number(json_object_get(result, "requests"));

    for (size_t i = 0; i < COUNT_OF(verdicts); i++) {
        size_t count = result_count(result, verdicts[i].name);

        if (count > 0)
            add_clause(&line, ", ", arena_printf(arena, "%zu %s", count, verdicts[i].counted));
    }
    if (result_judged_nothing(result))
        add_clause(&line, "; ", "nothing was judged");
    if (json_is_true(json_object_get(result, "strict")) && result_count(result, "warn") > 0)
        add_clause(&line, "; ", "warnings fail under --strict");
    if (field_number(result, "interrupted") > 0)
        add_clause(&line, "; ", "interrupted");
    if (has_requests)
        add_clause(&line, "; ", counted(arena, field_number(result, "requests"), "request"));
    if (json_is_number(json_object_get(result, "duration_ms")))
        add_clause(&line, has_requests ? " in " : "; ",
                   duration_text(arena, field_number(result, "duration_ms") / 1000));
    page_put(page, verdict_shown(result)->style, verdict_shown(result)->label);
    page_tab(page, PAGE_INDENT);
    page_wrap(page, STYLE_BOLD, line.data, DETAIL_LINES);
}

void report_terminal(FILE *out, const json_t *result)
{
    struct page page = page_open(out);

    print_heading(&page, result);
    page_gap(&page);
    print_passes(&page, json_object_get(result, "checks"));
    page_gap(&page);
    print_skips(&page, json_object_get(result, "checks"));
    print_findings(&page, result);
    page_gap(&page);
    print_notes(&page, json_object_get(result, "notes"));
    page_gap(&page);
    print_checklist(&page, json_object_get(result, "checklist"));
    page_gap(&page);
    print_summary(&page, result);
    page_close(&page, out);
}
