/* A check on the page: its row, and what the row opens into. */
#include "html_parts.h"

#include "findings.h"
#include "html_text.h"

#include <stdint.h>
#include <string.h>

enum { LONGEST_NAME = 120, LONGEST_MESSAGE = 200 };

const char *html_check_name(struct arena *arena, const json_t *check)
{
    const char *title = field_text(check, "title"), *id = field_text(check, "id");

    return html_brief(arena, *title ? title : *id ? id : "A check with no id", LONGEST_NAME);
}

static const char *as_code(struct arena *arena, const char *text)
{
    return *text ? arena_printf(arena, "<code>%s</code>", html_text(arena, text)) : "";
}

static const char *waiver_markup(struct arena *arena, const json_t *waiver)
{
    const char *until = html_field(arena, waiver, "until");

    return arena_printf(arena, "%s%s", html_field(arena, waiver, "reason"),
                        *until ? arena_printf(arena, " (until %s)", until) : "");
}

static const char *cases_markup(struct arena *arena, const json_t *check)
{
    struct buffer out = buffer_new(arena);

    for (const struct detail *each = case_details(arena, check, SIZE_MAX); each->label; each++) {
        buffer_printf(&out, "%s%s", out.length ? "<br>" : "", html_text(arena, each->text));
        if (strcmp(each->label, "case") != 0)
            buffer_printf(&out, " <span class=\"tag\">%s</span>", each->label);
    }
    return out.data;
}

static const char *tag_if(struct arena *arena, bool is_so, const char *text)
{
    return is_so ? arena_printf(arena, " <span class=\"tag\">%s</span>", text) : "";
}

static const char *tags_of(struct arena *arena, const json_t *check)
{
    return arena_printf(arena, "%s%s%s%s",
                        tag_if(arena, json_is_true(json_object_get(check, "required")), "required"),
                        tag_if(arena, field_is(check, "baseline", "new"), "new"),
                        tag_if(arena, field_is(check, "baseline", "known"), "known"),
                        tag_if(arena, field_is(check, "basis", "responses"), "responses only"));
}

static void add_facts(struct buffer *out, const json_t *check)
{
    struct arena *arena = out->arena;
    bool is_blocked = check_is_of_control(check);

    buffer_add_string(out, "<dl class=\"facts\">\n");
    html_fact(out, "Expected", as_code(arena, field_text(check, "expected")));
    html_fact(out, "Actual", as_code(arena, field_text(check, "actual")));
    html_fact(out, "Cases", cases_markup(arena, check));
    html_fact(out, "Waiver", waiver_markup(arena, json_object_get(check, "waiver")));
    html_fact(out, "Skipped as", html_field(arena, check, "reason"));
    if (!json_object_get(check, "turned_off"))
        html_fact(out, "Key to add", as_code(arena, field_text(check, "missing")));
    if (field_number(check, "shard") > 0)
        html_fact(out, "Left to", arena_printf(arena, "shard %.0f", field_number(check, "shard")));
    if (is_blocked)
        html_fact(out, "Blocked", "A control request failed, so this check never came to its own rule.");
    html_fact(out, "Why", html_field(arena, check, "why"));
    if (!is_blocked)
        html_fact(out, field_is(check, "verdict", "pass") ? "If it fails" : "Fix",
                  html_field(arena, check, "fix"));
    html_fact(out, "Probe to add", as_code(arena, field_text(check, "probe")));
    html_fact(out, "Run it again", as_code(arena, field_text(check, "rerun")));
    html_fact(out, "Level", html_field(arena, check, "level"));
    html_fact(out, "Contract", as_code(arena, check_source(arena, check)));
    buffer_add_string(out, "</dl>\n");
}

/* The anchor is inside, so that a browser which follows a link opens the check itself. */
static void add_check(struct buffer *out, const struct indexed_check *check)
{
    struct arena *arena = out->arena;
    const char *verdict = rank_words[check->rank].verdict;

    buffer_printf(out,
                  "<details class=\"check sifted has-%s\"><summary><span class=\"badge %s\">%s</span> "
                  "<span class=\"name\">%s <code>%s</code>%s <span class=\"message\">%s</span></span> "
                  "<code class=\"aside\">%s</code></summary>\n<div class=\"inside\" id=\"c%zu\">\n",
                  verdict, verdict, verdict, html_check_name(arena, check->json),
                  html_field(arena, check->json, "subject"), tags_of(arena, check->json),
                  html_field(arena, check->json, "message"), html_field(arena, check->json, "id"),
                  check->number);
    add_facts(out, check->json);
    html_story_figure(out, check);
    html_race_figure(out, check);
    html_storm_figure(out, check);
    html_gaps_figure(out, check);
    html_lifecycle_figure(out, check);
    html_history_figure(out, check);
    html_exchanges(out, check);
    buffer_add_string(out, "</div></details>\n");
}

static void add_link(struct buffer *out, const struct family *family)
{
    struct arena *arena = out->arena;
    const struct indexed_check *worst = family->checks[0];
    const char *verdict = rank_words[worst->rank].verdict;

    buffer_printf(
        out,
        "<a class=\"row %s\" href=\"#c%zu\"><span class=\"badge %s\">%s</span> <span class=\"name\">%s "
        "<span class=\"message\">%s · shown under %s</span></span> <code class=\"aside\">%s</code></a>\n",
        ranks_classes(arena, &family->ranks), worst->number, verdict, verdict,
        html_check_name(arena, worst->json),
        family->count > 1 ? ranks_text(arena, &family->ranks)
                          : html_brief(arena, field_text(worst->json, "message"), LONGEST_MESSAGE),
        html_brief(arena, field_text(family->home->json, "id"), LONGEST_NAME),
        html_field(arena, worst->json, "id"));
}

void html_item_checks(struct buffer *out, const struct indexed_item *item)
{
    for (enum rank rank = 0; rank < RANK_COUNT; rank++) {
        for (size_t i = 0; i < item->count; i++) {
            const struct family *family = item->families[i];

            if (family->home != item && family->checks[0]->rank == rank)
                add_link(out, family);
            for (size_t j = 0; family->home == item && j < family->count; j++)
                if (family->checks[j]->rank == rank)
                    add_check(out, family->checks[j]);
        }
    }
}
