/* Markdown for a pull request or a job summary. It always fits in one of GitHub's comments. */
#include "formats.h"

#include "baseline.h"
#include "findings.h"
#include "markdown_text.h"
#include "text.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_NAME = 200, LONGEST_TEXT = 600, LONGEST_EXCHANGE = 300, LONGEST_CURL = 2000 };

/* How many bytes the report may have by the end of each part, so that no part crowds out the next.
 * The rest of a comment's 65,536 is for the last line, and for a few words of whoever posts it. */
enum {
    CHECKLIST_END = 16000,
    NOTES_END = 22000,
    DETAILS_END = 46000,
    FINDINGS_END = 58000,
    REPORT_END = 64000,
};

struct document {
    struct buffer *out;
    struct arena *arena;
    struct buffer left_out;
};

/* A list or a table, which shows its items up to the first that does not fit. */
struct part {
    const char *opening, *closing, *noun;
    size_t end, shown, left_out;
};

static bool add_item(struct document *document, struct part *part, const char *item)
{
    const char *opening = part->shown ? "" : part->opening;

    if (part->left_out || document->out->length + strlen(opening) + strlen(item) > part->end) {
        part->left_out++;
        return false;
    }
    buffer_printf(document->out, "%s%s", opening, item);
    part->shown++;
    return true;
}

static void note_left_out(struct document *document, const char *prefix, size_t count, const char *noun)
{
    if (count > 0)
        buffer_printf(&document->left_out, "%s%s%s", document->left_out.length ? ", " : "", prefix,
                      count_text(document->arena, (double)count, noun));
}

static void end_part(struct document *document, const struct part *part)
{
    if (part->shown && part->closing)
        buffer_add_string(document->out, part->closing);
    note_left_out(document, "", part->left_out, part->noun);
}

static const char *code_of(struct arena *arena, const json_t *object, const char *key)
{
    return markdown_code(arena, field_text(object, key), LONGEST_NAME);
}

static const char *prose_cell(struct arena *arena, const char *text)
{
    return markdown_cell(arena, markdown_prose(arena, text, LONGEST_TEXT));
}

static const char *code_cell(struct arena *arena, const char *text)
{
    return markdown_cell(arena, markdown_code(arena, text, LONGEST_TEXT));
}

static const char *sign_of(const char *name)
{
    static const char *const signs[][2] = {
        {"pass", "✅"},     {"fail", "❌"},         {"warn", "⚠️"}, {"partial", "🟡"},
        {"attested", "📝"}, {"inconclusive", "❓"}, {"required", "❓"},  {"waived", "⏳"},
    };

    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (strcasecmp(signs[i][0], name) == 0)
            return signs[i][1];
    return "➖";
}

static void add_heading(struct buffer *out, const json_t *result)
{
    static const char *const facts[][2] = {
        {"target", "Target"}, {"started", "Started"}, {"version", "kontrak"}};
    struct arena *arena = out->arena;
    const char *name = markdown_prose(arena, field_text(result, "name"), LONGEST_NAME), *separator = "\n";

    buffer_printf(out, "## %s %s: %s\n\n**%s**\n", sign_of(verdict_of(result)), finding_label(result),
                  *name ? name : "kontrak", result_summary(arena, result));
    for (size_t i = 0; i < COUNT_OF(facts); i++) {
        if (*field_text(result, facts[i][0])) {
            buffer_printf(out, "%s%s %s", separator, facts[i][1], code_of(arena, result, facts[i][0]));
            separator = " · ";
        }
    }
    if (*separator != '\n')
        buffer_add_char(out, '\n');
}

static void add_baseline(struct buffer *out, const json_t *result)
{
    enum { MOST_NAMED = 20, LONGEST_LIST = 1500 };
    const struct detail *details = baseline_details(out->arena, result, MOST_NAMED);

    if (details->label)
        buffer_add_string(out, "\n### Against the baseline\n\n");
    for (; details->label; details++)
        buffer_printf(out, "- **%s:** %s\n", details->label,
                      markdown_code(out->arena, details->text, LONGEST_LIST));
}

static void add_checklist(struct document *document, const json_t *items)
{
    struct arena *arena = document->arena;
    struct part part = {.opening = "\n### Checklists\n\n| Status | Item | Question |\n| --- | --- | --- |\n",
                        .noun = "checklist item",
                        .end = CHECKLIST_END};
    const json_t *item;
    size_t i;

    json_array_foreach (items, i, item) {
        const char *status = *field_text(item, "status") ? field_text(item, "status") : "untested";
        const char *attested = prose_cell(arena, attestation_text(arena, item));

        add_item(document, &part,
                 arena_printf(arena, "| %s&nbsp;%s | %s | %s%s%s |\n", sign_of(status),
                              prose_cell(arena, status), code_cell(arena, field_text(item, "id")),
                              prose_cell(arena, field_text(item, "title")), *attested ? "<br>" : "",
                              attested));
    }
    end_part(document, &part);
}

static void add_notes(struct document *document, const json_t *notes)
{
    struct part part = {.opening = "", .noun = "note", .end = NOTES_END};
    const json_t *note;
    size_t i;

    json_array_foreach (notes, i, note)
        if (json_is_string(note))
            add_item(document, &part,
                     arena_printf(document->arena, "\n> **Note:** %s\n",
                                  markdown_prose(document->arena, json_string_value(note), LONGEST_TEXT)));
    end_part(document, &part);
}

static const char *finding_title(struct arena *arena, const json_t *finding)
{
    const char *label = finding_label(json_array_get(finding, 0));
    const char *subjects = markdown_code(arena, checks_joined(arena, finding, "subject"), LONGEST_NAME);

    return arena_printf(arena, "%s %s %s%s%s", sign_of(label), label,
                        markdown_code(arena, finding_name(arena, finding), LONGEST_NAME),
                        *subjects ? " on " : "", subjects);
}

/* A line that was cut or escaped would send another request, and one of backticks would end its block. */
static bool can_show_curl(struct arena *arena, const char *line)
{
    return (isalnum((unsigned char)line[0]) || line[0] == '.' || line[0] == '/') &&
           strcmp(text_excerpt(arena, line, LONGEST_CURL), line) == 0;
}

static const char *finding_in_full(struct arena *arena, const json_t *result, const json_t *finding)
{
    static const size_t longest[] = {
        [DETAIL_PROSE] = LONGEST_TEXT, [DETAIL_EXCERPT] = LONGEST_EXCHANGE, [DETAIL_TO_PASTE] = LONGEST_CURL};
    const char *curl = field_text(check_exchange(result, json_array_get(finding, 0)), "curl");
    struct buffer out = buffer_new(arena), block = buffer_new(arena), advice = buffer_new(arena);

    /* Each line of the block begins with a label, so none can end it. */
    for (const struct detail *detail = finding_details(arena, result, finding, MOST_CASES_NAMED);
         detail->label; detail++) {
        if (strcmp(detail->label, "fix") == 0)
            buffer_printf(&advice, "\n**Fix:** %s\n", markdown_prose(arena, detail->text, LONGEST_TEXT));
        else
            buffer_printf(&block, "%-10s%s\n", *detail->label ? detail->label : "found",
                          text_excerpt(arena, detail->text, longest[detail->kind]));
    }
    buffer_printf(&out, "\n#### %s\n", finding_title(arena, finding));
    if (block.length > 0)
        buffer_printf(&out, "\n```text\n%s```\n", block.data);
    buffer_add_string(&out, advice.data);
    if (can_show_curl(arena, curl))
        buffer_printf(&out, "\n<details><summary>Send it again</summary>\n\n```sh\n%s\n```\n\n</details>\n",
                      curl);
    return out.data;
}

static void add_findings(struct document *document, const json_t *result)
{
    struct arena *arena = document->arena;
    struct part full = {.opening = "\n### Findings\n", .end = DETAILS_END};
    struct part brief = {.opening = "\n#### More findings\n\n", .noun = "finding", .end = FINDINGS_END};
    const json_t *findings = result_findings(arena, result), *finding;
    size_t i;

    json_array_foreach (findings, i, finding)
        if (full.left_out || !add_item(document, &full, finding_in_full(arena, result, finding)))
            add_item(document, &brief, arena_printf(arena, "- %s\n", finding_title(arena, finding)));
    note_left_out(document, "the details of ", brief.shown, "finding");
    end_part(document, &brief);
}

static void add_waivers(struct document *document, const json_t *waivers)
{
    struct arena *arena = document->arena;
    struct part part = {.opening = "\n### Waivers\n\n| Status | Check | Subject | Until | Reason |\n"
                                   "| --- | --- | --- | --- | --- |\n",
                        .noun = "waiver",
                        .end = REPORT_END};
    const json_t *waiver;
    size_t i;

    json_array_foreach (waivers, i, waiver)
        add_item(document, &part,
                 arena_printf(arena, "| %s | %s | %s | %s | %s |\n",
                              prose_cell(arena, field_text(waiver, "status")),
                              code_cell(arena, field_text(waiver, "check")),
                              code_cell(arena, field_text(waiver, "subject")),
                              prose_cell(arena, field_text(waiver, "until")),
                              prose_cell(arena, field_text(waiver, "reason"))));
    end_part(document, &part);
}

/* A row for each group. */
struct folded_table {
    const char *title, *head, *noun;
    const char *(*row)(struct arena *arena, const char *key, const json_t *group);
};

static const char *skip_row(struct arena *arena, const char *cause, const json_t *group)
{
    return arena_printf(arena, "| %s | %s |\n", prose_cell(arena, cause),
                        prose_cell(arena, skips_text(arena, group)));
}

static const char *pass_row(struct arena *arena, const char *id, const json_t *group)
{
    return arena_printf(arena, "| %s | %s |\n", code_cell(arena, id),
                        code_cell(arena, checks_joined(arena, group, "subject")));
}

static const struct folded_table skips = {"Skipped", "| Why | Checks |", "skip reason", skip_row};
static const struct folded_table passes = {"Passed", "| Check | Subjects |", "passed check", pass_row};

static void add_folded(struct document *document, const struct folded_table *table, json_t *groups)
{
    struct arena *arena = document->arena;
    struct part part = {.closing = "\n</details>\n", .noun = table->noun, .end = REPORT_END};
    const json_t *group;
    const char *key;

    part.opening = arena_printf(arena, "\n<details><summary>%s</summary>\n\n%s\n| --- | --- |\n",
                                table->title, table->head);
    json_object_foreach (groups, key, group)
        add_item(document, &part, table->row(arena, key, group));
    end_part(document, &part);
}

void render_markdown(struct buffer *out, const json_t *result)
{
    struct document document = {.out = out, .arena = out->arena, .left_out = buffer_new(out->arena)};

    add_heading(out, result);
    add_baseline(out, result);
    add_checklist(&document, json_object_get(result, "checklist"));
    add_notes(&document, json_object_get(result, "notes"));
    add_findings(&document, result);
    add_waivers(&document, json_object_get(result, "waivers"));
    add_folded(&document, &skips, result_skips(out->arena, result));
    add_folded(&document, &passes, result_passes(out->arena, result));
    if (document.left_out.length > 0)
        buffer_printf(out, "\n**Left out to fit in a comment:** %s. The JSON result has everything.\n",
                      document.left_out.data);
}
