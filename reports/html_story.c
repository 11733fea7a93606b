/* A check's `story`, as a sequence diagram: a lane for the caller, the target and each dependency. Across, it
 * is laid out in percent, so it fits any width while its text keeps its size. */
#include "html_parts.h"

#include "html_text.h"
#include "result.h"

#include <string.h>

enum { MOST_LANES = 5, MOST_ITEMS = 40, LONGEST_LANE = 16, LONGEST_LABEL = 40 };
enum { HEAD_HEIGHT = 26, ARROW_ROW = 28, NOTE_ROW = 14, TARGET_LANE = 1 };

struct diagram {
    struct buffer marks;
    const char *lanes[MOST_LANES];
    size_t lane_count;
    int y;
};

/* MOST_LANES if there is no room for it. */
static size_t lane_of(struct diagram *diagram, const json_t *item, const char *end)
{
    const char *name = field_text(item, end);

    /* Only the target is called by the caller, whatever a dependency is named. */
    if (strcmp(end, "from") == 0)
        return strcmp(name, "caller") == 0 ? 0 : TARGET_LANE;
    if (!field_is(item, "from", "target"))
        return TARGET_LANE;
    for (size_t i = TARGET_LANE + 1; i < diagram->lane_count; i++)
        if (strcmp(diagram->lanes[i], name) == 0)
            return i;
    if (diagram->lane_count == MOST_LANES)
        return MOST_LANES;
    diagram->lanes[diagram->lane_count] = name;
    return diagram->lane_count++;
}

static double x_of(const struct diagram *diagram, size_t lane)
{
    return 100.0 * (double)lane / (double)(diagram->lane_count - 1);
}

/* One that does not arrive ends half-way, in a cross. */
static void add_arrow(struct diagram *diagram, const char *classes, size_t from, size_t to, const char *label,
                      bool arrives)
{
    double start = x_of(diagram, from), end = x_of(diagram, to);
    const char *head = end > start ? "M0 0l-8 -4v8z" : "M0 0l8 -4v8z";

    diagram->y += ARROW_ROW;
    buffer_printf(&diagram->marks, "<g class=\"%s\"><text x=\"%.2f%%\" y=\"%d\">%s</text>", classes,
                  (start + end) / 2, diagram->y - 7, label);
    if (!arrives) {
        end = start + (end - start) * 0.75;
        head = "M-4 -4l8 8m0 -8l-8 8";
    }
    buffer_printf(&diagram->marks,
                  "<line x1=\"%.2f%%\" x2=\"%.2f%%\" y1=\"%d\" y2=\"%d\"/><svg x=\"%.2f%%\" y=\"%d\"><path "
                  "d=\"%s\"/></svg></g>\n",
                  start, end, diagram->y, diagram->y, end, diagram->y, head);
}

static void add_item(struct diagram *diagram, const json_t *item)
{
    struct arena *arena = diagram->marks.arena;
    size_t from = lane_of(diagram, item, "from"), to = lane_of(diagram, item, "to");
    const char *note = html_brief(arena, field_text(item, "note"), LONGEST_LABEL);
    const char *label = html_brief(arena, field_text(item, "request"), LONGEST_LABEL);
    double status = field_number(item, "status"), times = field_number(item, "times");
    bool is_repeat = strncmp(note, "applied again", strlen("applied again")) == 0;

    if (to == MOST_LANES)
        return;
    if (from == to) {
        diagram->y += ARROW_ROW;
        buffer_printf(&diagram->marks,
                      "<g class=\"fail end\"><svg x=\"%.2f%%\" y=\"%d\"><rect x=\"-30\" y=\"-14\" "
                      "width=\"60\" height=\"20\" rx=\"4\"/>"
                      "<text>%s</text></svg></g>\n",
                      x_of(diagram, TARGET_LANE), diagram->y, note);
        return;
    }
    if (times > 1 && *label)
        label = arena_printf(arena, "%s ×%.0f", label, times);
    if (*label)
        add_arrow(diagram, is_repeat ? "fail" : "asked", from, to, label, true);
    if (*note) {
        diagram->y += NOTE_ROW;
        buffer_printf(&diagram->marks, "<text class=\"note %s\" x=\"%.2f%%\" y=\"%d\">%s</text>\n",
                      is_repeat ? "fail" : "skip", (x_of(diagram, from) + x_of(diagram, to)) / 2, diagram->y,
                      note);
    }
    if (status > 0)
        add_arrow(diagram, arena_printf(arena, "back %s", html_tone_of_status(status)), to, from,
                  arena_printf(arena, "%.0f", status), true);
    else if (*field_text(item, "silence"))
        add_arrow(diagram, "back silent", to, from,
                  html_brief(arena, field_text(item, "silence"), LONGEST_LABEL), false);
}

void html_story_figure(struct buffer *out, const struct indexed_check *check)
{
    const json_t *story = json_object_get(check->json, "story");
    size_t count = json_array_size(story) < MOST_ITEMS ? json_array_size(story) : MOST_ITEMS;
    struct diagram diagram = {buffer_new(out->arena), {"caller", "target"}, TARGET_LANE + 1, HEAD_HEIGHT - 4};
    bool is_cut = count == MOST_ITEMS;

    if (count == 0)
        return;
    for (size_t i = 0; i < count; i++)
        is_cut |= lane_of(&diagram, json_array_get(story, i), "to") == MOST_LANES;
    for (size_t i = 0; i < count; i++)
        add_item(&diagram, json_array_get(story, i));
    buffer_printf(
        out,
        "<figure><figcaption><b>What happened, in order</b> kontrak is the caller, and stands in for each "
        "dependency.%s</figcaption>\n<svg class=\"story\" height=\"%d\" role=\"img\" aria-label=\"A sequence "
        "diagram of the caller, the target and its dependencies\">\n",
        is_cut ? " Not all of it is drawn." : "", diagram.y + 14);
    for (size_t i = 0; i < diagram.lane_count; i++)
        buffer_printf(
            out,
            "<line class=\"lane\" x1=\"%.2f%%\" x2=\"%.2f%%\" y1=\"%d\" y2=\"%d\"/><text class=\"party\" "
            "x=\"%.2f%%\" y=\"14\">%s</text>\n",
            x_of(&diagram, i), x_of(&diagram, i), HEAD_HEIGHT - 4, diagram.y + 14, x_of(&diagram, i),
            html_brief(out->arena, diagram.lanes[i], LONGEST_LANE));
    buffer_printf(out, "%s</svg></figure>\n", diagram.marks.data);
}
