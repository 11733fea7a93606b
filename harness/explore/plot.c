/* A plot as steps, and in words. */
#include "plot.h"

/* Whether the two are copies of one request. */
static bool planned_is_twin(const struct planned *a, const struct planned *b)
{
    return a->kind == b->kind && a->which == b->which && a->key == b->key && a->kind != MOVE_READ;
}

bool plot_is_racy(const struct plot *plot)
{
    for (size_t i = 0; i < plot->count; i++)
        if (plot->moves[i].joins_race || plot->moves[i].hangs_up)
            return true;
    return false;
}

static const char *name_of(const struct topic *topic, const struct planned *move)
{
    if (move->kind == MOVE_REQUEST)
        return topic->subject.name;
    if (move->kind == MOVE_ACTION)
        return topic->actions->members[move->which].key->text;
    if (move->kind == MOVE_EVENT)
        return topic->sequence->items[move->which]->text;
    return move->kind == MOVE_UPDATE ? "update" : "read";
}

/* The first move of which it is a copy, which may be itself. */
static const struct planned *original_of(const struct plot *plot, const struct planned *move)
{
    const struct planned *first = plot->moves;

    while (first != move && !planned_is_twin(first, move))
        first++;
    return first;
}

/* Among the requests of its name, from 1; 0 if it is the only one. */
static size_t ordinal_of(const struct plot *plot, const struct planned *move)
{
    size_t count = 0, ordinal = 0;

    for (const struct planned *each = plot->moves; each < plot->moves + plot->count; each++) {
        if (each->kind != move->kind || each->which != move->which || original_of(plot, each) != each)
            continue;
        count++;
        if (planned_is_twin(each, move))
            ordinal = count;
    }
    return count > 1 ? ordinal : 0;
}

static void describe_move(struct buffer *out, const struct plot *plot, const struct planned *move)
{
    bool is_copy = original_of(plot, move) != move;

    buffer_printf(out, "%s%s", move->kind == MOVE_EVENT ? "event " : "", name_of(plot->topic, move));
    if (ordinal_of(plot, move) > 0)
        buffer_printf(out, " %zu", ordinal_of(plot, move));
    if (is_copy)
        buffer_add_string(out, " again");
    if (move->is_stale && !is_copy)
        buffer_add_string(out, " with an old version");
    if (move->fault)
        buffer_printf(out, " (%s: %s)", move->route, move->fault);
    if (move->hangs_up)
        buffer_add_string(out, " (the caller hangs up)");
}

const char *plot_describe(struct arena *arena, const struct plot *plot)
{
    struct buffer text = buffer_new(arena);

    for (size_t i = 0; i < plot->count; i++) {
        bool ends_race =
            plot->moves[i].joins_race && (i + 1 == plot->count || !plot->moves[i + 1].joins_race);

        if (i > 0 && !plot->moves[i].joins_race)
            buffer_add_string(&text, "; ");
        else if (i > 0)
            buffer_add_string(&text, ends_race ? " and " : ", ");
        describe_move(&text, plot, &plot->moves[i]);
        if (ends_race)
            buffer_add_string(&text, " at once");
    }
    return text.data;
}

static void set_text(struct arena *arena, struct value *map, const char *key, const char *text)
{
    value_set(arena, map, key, value_string(arena, text));
}

static const char *route_of(struct arena *arena, const struct topic *topic, const struct planned *move)
{
    const char *name = name_of(topic, move);
    bool is_hidden =
        move->kind == MOVE_ACTION && (value_is_text(topic->actions->members[move->which].key, "read") ||
                                      value_is_text(topic->actions->members[move->which].key, "update"));

    if (move->kind == MOVE_REQUEST)
        return name;
    return arena_printf(arena, "%s.%s%s", topic->subject.name, is_hidden ? "actions." : "", name);
}

static struct value *step_of(struct arena *arena, const struct topic *topic, const struct planned *move,
                             const char *key)
{
    struct value *step = value_map(arena);

    if (move->kind == MOVE_EVENT)
        set_text(arena, step, "deliver", name_of(topic, move));
    else
        set_text(arena, step, "call", route_of(arena, topic, move));
    if (key)
        set_text(arena, step, "key", key);
    if (move->is_stale)
        set_text(arena, step, "version", "stale");
    if (move->hangs_up)
        set_text(arena, step, "hangup", arena_printf(arena, "%ums", move->hang_up_ms));
    return step;
}

const struct value *planned_step(struct arena *arena, const struct topic *topic, const struct planned *move)
{
    return step_of(arena, topic, move, NULL);
}

/* Only a key that comes again needs a name. */
static const char *key_of(struct arena *arena, const struct plot *plot, const struct planned *move)
{
    size_t ordinal = ordinal_of(plot, move);

    for (const struct planned *each = plot->moves; each < plot->moves + plot->count; each++)
        if (move->key > 0 && each != move && planned_is_twin(each, move))
            return arena_printf(arena, "%s-%zu", name_of(plot->topic, move), ordinal ? ordinal : 1);
    return NULL;
}

static const struct value *stub_of(struct arena *arena, const struct planned *move)
{
    struct value *step = value_map(arena), *responses = value_list(arena);
    bool is_status = *move->fault >= '0' && *move->fault <= '9';

    value_append(arena, responses,
                 is_status ? value_number(arena, move->fault) : value_string(arena, move->fault));
    value_append(arena, responses, value_string(arena, "ok"));
    set_text(arena, step, "stub", move->route);
    value_set(arena, step, "respond", responses);
    return step;
}

const struct value *plot_steps(struct arena *arena, const struct plot *plot)
{
    struct value *steps = value_list(arena);

    for (size_t i = 0; i < plot->count;) {
        struct value *members = value_list(arena), *race = value_map(arena);

        do {
            const struct planned *move = &plot->moves[i++];

            if (move->fault)
                value_append(arena, steps, stub_of(arena, move));
            value_append(arena, members, step_of(arena, plot->topic, move, key_of(arena, plot, move)));
        } while (i < plot->count && plot->moves[i].joins_race);
        value_set(arena, race, "race", members);
        value_append(arena, steps, members->count > 1 ? race : members->items[0]);
    }
    return steps;
}

const struct value *history_check(struct arena *arena, const struct value *steps)
{
    struct value *check = value_map(arena);

    set_text(arena, check, "id", "explore");
    value_set(arena, check, "history", &value_true);
    value_set(arena, check, "steps", steps);
    return check;
}
