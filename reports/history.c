#include "history.h"

#include "kontrak/result/field.h"
#include "text.h"

#include <stdint.h>

enum { WIDEST_LABEL = 28, WIDEST_RESPONSE = 36, WIDEST_STEP = 2 };

static size_t moments_before(const struct history_layout *layout, double moment)
{
    size_t count = 0;

    for (size_t i = 0; i < layout->count; i++)
        count += (size_t)(field_number(layout->rows[i].move, "from_us") < moment) +
                 (size_t)(field_number(layout->rows[i].move, "to_us") < moment);
    return count;
}

struct history_layout history_lay_out(const json_t *check)
{
    const json_t *timeline = json_object_get(check, "timeline"), *moves = json_object_get(timeline, "moves");
    struct history_layout layout = {.end = field_text(timeline, "end")};

    for (; layout.count < json_array_size(moves) && layout.count < HISTORY_MOST_ROWS; layout.count++)
        layout.rows[layout.count].move = json_array_get(moves, layout.count);
    layout.steps = 2 * layout.count;
    for (struct history_row *row = layout.rows; row < layout.rows + layout.count; row++) {
        row->from = moments_before(&layout, field_number(row->move, "from_us"));
        row->to = moments_before(&layout, field_number(row->move, "to_us"));
        if (row->to < row->from)
            row->to = row->from;
    }
    return layout;
}

static enum style style_of(const json_t *move)
{
    if (field_is(move, "mark", "decisive"))
        return STYLE_BAD;
    if (field_is(move, "result", "success"))
        return STYLE_GOOD;
    return field_is(move, "result", "refused") ? STYLE_DOUBTFUL : STYLE_UNKNOWN;
}

static size_t widest_of(struct arena *arena, const struct history_layout *layout, const char *key,
                        size_t limit)
{
    size_t widest = 0;

    for (size_t i = 0; i < layout->count; i++) {
        size_t width = text_width(text_visible(arena, field_text(layout->rows[i].move, key)));

        if (width > widest && width <= limit)
            widest = width;
    }
    return widest;
}

static void put_bar(struct page *page, const struct history_row *row, size_t steps, size_t width)
{
    size_t first = row->from * width / steps, last = ((row->to + 1) * width - 1) / steps;

    for (size_t at = 0; at < width; at++) {
        if (at < first || at > last)
            page_put(page, STYLE_DIM, "·");
        else
            page_put(page, style_of(row->move), field_is(row->move, "result", "unknown") ? "╌" : "━");
    }
}

void page_put_history(struct page *page, size_t column, const json_t *check)
{
    struct history_layout layout = history_lay_out(check);
    size_t bars = column + widest_of(page->arena, &layout, "move", WIDEST_LABEL) + 2;
    size_t after = 2 + widest_of(page->arena, &layout, "response", WIDEST_RESPONSE) + text_width(" ◀");
    size_t width = layout.steps * WIDEST_STEP;

    if (layout.count == 0)
        return;
    while (width > layout.count && bars + width + after > page->width)
        width--;
    page_tab(page, PAGE_INDENT);
    page_put(page, STYLE_DIM, "timeline");
    for (const struct history_row *row = layout.rows; row < layout.rows + layout.count; row++) {
        page_tab(page, column);
        page_put(page, field_is(row->move, "mark", "added") ? STYLE_DIM : STYLE_PLAIN,
                 field_text(row->move, "move"));
        page_tab(page, bars);
        put_bar(page, row, layout.steps, width);
        page_tab(page, 0);
        page_put(page, STYLE_PLAIN, field_text(row->move, "response"));
        if (field_is(row->move, "mark", "decisive"))
            page_put(page, STYLE_BAD, " ◀");
        page_end_line(page);
    }
    if (!*layout.end)
        return;
    page_tab(page, column);
    page_wrap(page, STYLE_PLAIN, arena_printf(page->arena, "in the end: %s", layout.end), SIZE_MAX);
}
