/* A history, with a row for each request. Bars that overlap were in flight together. */
#include "html_parts.h"

#include "history.h"
#include "html_text.h"
#include "result.h"

enum { ROW_HEIGHT = 22, BAR_HEIGHT = 12, LONGEST_LABEL = 28 };
/* In percent of the figure's width. */
enum { BARS_FROM = 24, BARS_WIDTH = 50 };

static const char *tone_of(const json_t *move)
{
    if (field_is(move, "mark", "decisive"))
        return "fail";
    if (field_is(move, "result", "success"))
        return "accepted";
    if (field_is(move, "result", "refused"))
        return "refused";
    return field_is(move, "result", "error") ? "broken" : "silent";
}

static void add_row(struct buffer *out, const struct history_row *row, size_t index, size_t steps)
{
    struct arena *arena = out->arena;
    double step = (double)BARS_WIDTH / (double)steps;
    double from = field_number(row->move, "from_us") / 1000, to = field_number(row->move, "to_us") / 1000;
    size_t middle = index * ROW_HEIGHT + ROW_HEIGHT / 2;

    buffer_printf(out, "<line class=\"grid\" x1=\"%d%%\" x2=\"%d%%\" y1=\"%zu\" y2=\"%zu\"/>", BARS_FROM,
                  BARS_FROM + BARS_WIDTH, middle, middle);
    buffer_printf(out, "<text class=\"side\" x=\"%d%%\" y=\"%zu\">%s</text>", BARS_FROM - 1, middle + 4,
                  html_brief(arena, field_text(row->move, "move"), LONGEST_LABEL));
    buffer_printf(out,
                  "<rect class=\"%s\" x=\"%.2f%%\" y=\"%zu\" width=\"%.2f%%\" height=\"%d\" rx=\"3\">"
                  "<title>At %s, for %s</title></rect>",
                  tone_of(row->move), BARS_FROM + step * (double)row->from, middle - BAR_HEIGHT / 2,
                  step * ((double)(row->to - row->from) + 0.8), BAR_HEIGHT, html_duration(arena, from),
                  html_duration(arena, to - from));
    buffer_printf(out, "<text class=\"after\" x=\"%d%%\" y=\"%zu\">%s%s</text>\n", BARS_FROM + BARS_WIDTH + 1,
                  middle + 4, html_brief(arena, field_text(row->move, "response"), LONGEST_LABEL),
                  field_is(row->move, "mark", "decisive") ? " ◀" : "");
}

static void add_search(struct buffer *out, const json_t *search)
{
    struct arena *arena = out->arena;

    if (!json_is_object(search))
        return;
    buffer_add_string(out, "<dl class=\"facts\">\n");
    html_fact(out, "Moves", html_field(arena, search, "moves"));
    html_fact(out, "Seed", arena_printf(arena, "%.0f", field_number(search, "seed")));
    html_fact(out, "Saved as", html_field(arena, search, "saved"));
    buffer_add_string(out, "</dl>\n");
}

void html_history_figure(struct buffer *out, const struct indexed_check *check)
{
    struct history_layout layout = history_lay_out(check->json);

    add_search(out, json_object_get(check->json, "search"));
    if (layout.count == 0)
        return;
    buffer_printf(
        out,
        "<figure><figcaption><b>The history</b> Bars that overlap were in flight together. Time is not to "
        "scale.</figcaption>\n<svg class=\"timeline\" height=\"%zu\" role=\"img\" aria-label=\"The "
        "history\">\n",
        layout.count * ROW_HEIGHT);
    for (size_t i = 0; i < layout.count; i++)
        add_row(out, &layout.rows[i], i, layout.steps);
    buffer_add_string(out, "</svg>\n");
    if (*layout.end)
        buffer_printf(out, "<p>In the end: %s</p>\n", html_text(out->arena, layout.end));
    buffer_add_string(out, "</figure>\n");
}
