/* The lifecycle: states in a column, with the changes that lead down on the right and those that lead back up
 * on the left. */
#include "html_parts.h"

#include "html_text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_STATES = 24, LONGEST_NAME = 18, LONGEST_TITLE = 80 };
enum { WIDTH = 340, BOX_WIDTH = 150, BOX_HEIGHT = 28, ROW = 58, TOP = 4, WIDEST_ARC = 88 };

struct state {
    const char *name;
    bool is_initial, is_final, is_declared, is_seen;
    int row;
};

struct edge {
    bool is_declared, is_seen, is_reachable;
};

struct graph {
    struct state states[MOST_STATES];
    struct edge edges[MOST_STATES][MOST_STATES];
    int count;
    bool is_cut, has_passed;
};

/* A state that is a number or a boolean goes by its JSON. */
static const char *name_of(struct arena *arena, const json_t *state)
{
    if (!state || json_is_string(state))
        return json_string_value(state);

    char *json = must_have(json_dumps(state, JSON_ENCODE_ANY | JSON_COMPACT));
    const char *name = arena_strdup(arena, json);

    free(json);
    return name;
}

/* Adds the state if it is new. Returns -1 if there is no name, or no room. */
static int find_state(struct graph *graph, const char *name, bool is_declared)
{
    if (!name)
        return -1;
    for (int i = 0; i < graph->count; i++)
        if (strcmp(graph->states[i].name, name) == 0)
            return i;
    if (graph->count == MOST_STATES) {
        graph->is_cut = true;
        return -1;
    }
    graph->states[graph->count] = (struct state){.name = name, .is_declared = is_declared, .row = -1};
    return graph->count++;
}

static void read_declared(struct graph *graph, struct arena *arena, const json_t *lifecycle)
{
    const char *name;
    const json_t *value;
    size_t i;
    int to;

    json_array_foreach (json_object_get(lifecycle, "initial"), i, value)
        if ((to = find_state(graph, name_of(arena, value), true)) >= 0)
            graph->states[to].is_initial = true;
    json_object_foreach (json_object_get(lifecycle, "transitions"), name, value) {
        int from = find_state(graph, name, true);

        for (i = 0; from >= 0 && i < json_array_size(value); i++)
            if ((to = find_state(graph, name_of(arena, json_array_get(value, i)), true)) >= 0)
                graph->edges[from][to].is_declared = graph->edges[from][to].is_reachable = true;
    }
    json_array_foreach (json_object_get(lifecycle, "final"), i, value)
        if ((to = find_state(graph, name_of(arena, value), true)) >= 0)
            graph->states[to].is_final = true;
    for (int by = 0; by < graph->count; by++)
        for (int from = 0; from < graph->count; from++)
            for (to = 0; to < graph->count; to++)
                graph->edges[from][to].is_reachable |=
                    graph->edges[from][by].is_reachable && graph->edges[by][to].is_reachable;
}

static void read_seen(struct graph *graph, struct arena *arena, const json_t *changes)
{
    for (size_t i = 0; i < json_array_size(changes); i++) {
        const json_t *change = json_array_get(changes, i);
        int from = find_state(graph, name_of(arena, json_array_get(change, 0)), false);
        int to = find_state(graph, name_of(arena, json_array_get(change, 1)), false);

        if (from >= 0 && to >= 0)
            graph->edges[from][to].is_seen = graph->states[from].is_seen = graph->states[to].is_seen = true;
    }
}

/* Depth first and filled from the bottom, so that only a change in a cycle leads up. */
static void place(struct graph *graph, int state, int *free_rows)
{
    if (graph->states[state].row >= 0)
        return;
    graph->states[state].row = 0;
    for (int next = graph->count - 1; next >= 0; next--)
        if (graph->edges[state][next].is_declared)
            place(graph, next, free_rows);
    graph->states[state].row = --*free_rows;
}

static void place_all(struct graph *graph)
{
    int free_rows = graph->count;

    for (int i = graph->count - 1; i >= 0; i--)
        if (!graph->states[i].is_declared)
            place(graph, i, &free_rows);
    for (int i = 0; i < graph->count; i++)
        place(graph, i, &free_rows);
}

static const struct kind {
    const char *class, *text;
} seen = {"seen", "seen"}, leapt = {"leapt", "seen, past states between two reads"},
  forbidden = {"forbidden", "seen, but not allowed"}, unseen = {"unseen", "declared, not seen"};

static const struct kind *kind_of(const struct graph *graph, int from, int to)
{
    struct edge edge = graph->edges[from][to];

    if (from == to || (!edge.is_seen && !edge.is_declared))
        return NULL;
    if (!edge.is_seen)
        return &unseen;
    /* The judge knows more ways than the figure does: an action is one too. */
    if (!edge.is_reachable || graph->states[from].is_final)
        return graph->has_passed ? &seen : &forbidden;
    return edge.is_declared ? &seen : &leapt;
}

static int middle_of(const struct state *state)
{
    return TOP + state->row * ROW + BOX_HEIGHT / 2;
}

static void add_arrow(struct buffer *out, const struct state *from, const struct state *to,
                      const struct kind *kind)
{
    int rows = to->row - from->row, side = rows > 0 ? 1 : -1, x = WIDTH / 2 + side * BOX_WIDTH / 2;
    /* An arc leaves below a box's middle and lands above it, so that the two do not read as one line. */
    int start = middle_of(from) + side * 6, end = middle_of(to) - side * 6;
    long bend = x + side * lround(4.0 / 3 * WIDEST_ARC * (1 - pow(0.7, abs(rows))));

    buffer_printf(out, "<g class=\"%s\"><title>%s → %s: %s</title>", kind->class,
                  html_brief(out->arena, from->name, LONGEST_TITLE),
                  html_brief(out->arena, to->name, LONGEST_TITLE), kind->text);
    if (rows == 1)
        buffer_printf(out, "<path d=\"M%d %dv%d\"/><path class=\"head\" d=\"M%d %dl-5 -9h10z\"/></g>\n",
                      WIDTH / 2, middle_of(from) + BOX_HEIGHT / 2, ROW - BOX_HEIGHT - 8, WIDTH / 2,
                      middle_of(to) - BOX_HEIGHT / 2);
    else
        buffer_printf(
            out,
            "<path d=\"M%d %dC%ld %d %ld %d %d %d\"/><path class=\"head\" d=\"M%d %dl%d -5v10z\"/></g>\n", x,
            start, bend, start, bend, end, x + side * 8, end, x, end, side * 9);
}

static const struct kind *kind_of_state(const struct state *state)
{
    if (!state->is_declared)
        return &forbidden;
    return state->is_seen ? &seen : &unseen;
}

static void add_state(struct buffer *out, const struct state *state)
{
    int x = (WIDTH - BOX_WIDTH) / 2, y = middle_of(state) - BOX_HEIGHT / 2;

    buffer_printf(out,
                  "<g class=\"state %s\"><title>%s</title><rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" "
                  "rx=\"14\"/>",
                  kind_of_state(state)->class, html_brief(out->arena, state->name, LONGEST_TITLE), x, y,
                  BOX_WIDTH, BOX_HEIGHT);
    if (state->is_final)
        buffer_printf(out, "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" rx=\"11\"/>", x + 3, y + 3,
                      BOX_WIDTH - 6, BOX_HEIGHT - 6);
    if (state->is_initial)
        buffer_printf(out, "<circle cx=\"%d\" cy=\"%d\" r=\"3.5\"/>", x + 12, middle_of(state));
    buffer_printf(out, "<text x=\"%d\" y=\"%d\">%s</text></g>\n", WIDTH / 2, middle_of(state) + 4,
                  html_brief(out->arena, state->name, LONGEST_NAME));
}

/* Draws the changes of one kind, and names them in the key, which is thus the figure's text too. */
static void add_arrows(struct buffer *out, struct buffer *keys, const struct graph *graph,
                       const struct kind *kind)
{
    struct buffer names = buffer_new(out->arena);

    for (int from = 0; from < graph->count; from++) {
        for (int to = 0; to < graph->count; to++) {
            if (kind_of(graph, from, to) != kind)
                continue;
            add_arrow(out, &graph->states[from], &graph->states[to], kind);
            buffer_printf(&names, "%s%s → %s", names.length ? ", " : "",
                          html_brief(out->arena, graph->states[from].name, LONGEST_TITLE),
                          html_brief(out->arena, graph->states[to].name, LONGEST_TITLE));
        }
    }
    if (names.length)
        buffer_printf(keys, "<li class=\"%s\">%s: %s</li>", kind->class, kind->text, names.data);
}

void html_lifecycle_figure(struct buffer *out, const struct indexed_check *check)
{
    static const struct kind *const kinds[] = {&unseen, &seen, &leapt, &forbidden};
    const json_t *lifecycle = json_object_get(check->json, "lifecycle");
    struct buffer keys = buffer_new(out->arena);
    struct graph graph = {.has_passed = check->rank == RANK_PASS};

    read_declared(&graph, out->arena, lifecycle);
    read_seen(&graph, out->arena, json_object_get(lifecycle, "seen"));
    if (graph.count == 0)
        return;
    place_all(&graph);
    buffer_printf(
        out,
        "<figure><figcaption><b>The lifecycle</b> A dot marks an initial state, and a double line a final "
        "one.%s</figcaption>\n<svg class=\"lifecycle\" viewBox=\"0 0 %d %d\" role=\"img\" "
        "aria-label=\"The lifecycle\">\n",
        graph.is_cut ? arena_printf(out->arena, " Only %d states are drawn.", MOST_STATES) : "", WIDTH,
        2 * TOP + (graph.count - 1) * ROW + BOX_HEIGHT);
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        add_arrows(out, &keys, &graph, kinds[i]);
    for (int i = 0; i < graph.count; i++)
        add_state(out, &graph.states[i]);
    buffer_printf(out, "</svg>\n<ul class=\"keys lines\">%s</ul></figure>\n", keys.data);
}
