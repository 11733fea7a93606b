/* A history as the result's `timeline`. */
#include "trail.h"

#include <math.h>

enum { MOST_ROWS = 40 };

/* Of the repeats that kontrak added, those that tell nothing new are left out. */
static bool is_telling(const struct trail *trail, size_t index)
{
    const struct record *record = trail->records[index];
    const struct record *next = index + 1 < trail->record_count ? trail->records[index + 1] : NULL;

    return !record->is_added || !next || next->entry != record->entry ||
           next->exchange->status != record->exchange->status;
}

static const char *label_of(const struct trail *trail, const struct record *record)
{
    const char *name = entry_name(trail, record->entry);

    FOR_RECORDS (each, trail)
        if (each->entry == record->entry)
            return each == record ? name : arena_printf(trail->arena, "%s again", name);
    return name;
}

static const struct value *row_of(struct arena *arena, const struct trail *trail, const struct record *record,
                                  double began, const struct exchange *decisive)
{
    static const char *const results[] = {"success", "refused", "error", "unknown"};
    struct value *row = value_map(arena);

    value_set(arena, row, "move", value_string(arena, label_of(trail, record)));
    value_set(arena, row, "result", value_string(arena, results[record->result]));
    value_set(arena, row, "response", value_string(arena, record_response(trail, record)));
    value_set(arena, row, "from_us",
              value_integer(arena, llround((record->exchange->started - began) * 1e6)));
    value_set(arena, row, "to_us", value_integer(arena, llround((record->exchange->finished - began) * 1e6)));
    if (record->exchange == decisive)
        value_set(arena, row, "mark", value_string(arena, "decisive"));
    else if (record->is_added)
        value_set(arena, row, "mark", value_string(arena, "added"));
    return row;
}

static const char *describe_ending(struct arena *arena, const struct trail *trail)
{
    const struct end_state *ending = &trail->ending;
    struct buffer text = buffer_new(arena);

    if (ending->state)
        buffer_add_string(&text, ending->state);
    for (size_t i = 0; i < ending->count_count; i++)
        if (ending->counts[i].is_read)
            buffer_printf(&text, "%s%s", text.length ? "; " : "", count_describe(trail, &ending->counts[i]));
    return text.data;
}

const struct value *timeline_of(struct arena *arena, const struct trail *trail,
                                const struct exchange *decisive)
{
    struct value *timeline = value_map(arena), *rows = value_list(arena);
    double began = INFINITY;

    FOR_RECORDS (each, trail)
        began = fmin(began, each->exchange->started);
    for (size_t i = 0; i < trail->record_count; i++)
        if (trail->records[i]->exchange == decisive || (rows->count < MOST_ROWS && is_telling(trail, i)))
            value_append(arena, rows, row_of(arena, trail, trail->records[i], began, decisive));
    value_set(arena, timeline, "moves", rows);
    value_set(arena, timeline, "end", value_string(arena, describe_ending(arena, trail)));
    return timeline;
}
