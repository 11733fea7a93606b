/* explore.effects, as far as it needs no order of the moves. */
#include "trail.h"

#include "kontrak/runtime/gauge.h"

struct bounds {
    size_t least, most;
    size_t keys; /* that succeeded */
};

static struct bounds bounds_of_keys(const struct trail *trail, const struct count *count)
{
    struct bounds bounds = {0};

    for (size_t i = 0; i < trail->entry_count; i++) {
        const struct entry *entry = trail->entries[i];

        if (entry->kind != count->kind || entry->which != count->which)
            continue;
        bounds.keys += trail_success(trail, entry) != NULL;
        bounds.most += entry_may_have_acted(trail, entry);
    }
    return bounds;
}

static struct bounds bounds_of(const struct trail *trail, const struct count *count)
{
    struct bounds bounds = bounds_of_keys(trail, count);

    /* A fault of a dependency may end in a success that shows a failed state. */
    if (count->kind == MOVE_REQUEST) {
        bounds.least = bounds.keys > 0 &&
                       !(trail->entries[0]->is_provoked && value_get(trail->topic->operation, "failed"));
    } else if (count->kind == MOVE_ACTION) {
        const struct model_action *action = &trail->topic->model.actions[count->which];

        /* Any other may succeed with no effect, and the order decides. */
        if (action->to == NO_STATE || set_has(action->from, action->to))
            bounds.least = bounds.keys;
    } else if (count->event) {
        bounds.most = 1;
    } else {
        /* A probe that goes by the resource may count what its actions do too. */
        bounds.most = 0;
        for (size_t i = 0; i < trail->entry_count; i++)
            bounds.most += trail->entries[i]->kind != MOVE_READ && trail->entries[i]->kind != MOVE_REQUEST;
    }
    return bounds;
}

const char *count_describe(const struct trail *trail, const struct count *count)
{
    const struct topic *topic = trail->topic;
    const char *name = "the events";

    if (count->kind == MOVE_REQUEST)
        name = topic->subject.name;
    else if (count->kind == MOVE_ACTION)
        name = topic->actions->members[count->which].key->text;
    else if (count->event)
        name = entry_name(trail, count->event);
    return arena_printf(trail->arena, "%s had %s%s%s", name, effects_text(trail->arena, count->value),
                        count->probe->name ? " at " : "", count->probe->name ? count->probe->name : "");
}

static struct ruling miscount(const struct trail *trail, const struct count *count, struct bounds bounds)
{
    struct arena *arena = trail->arena;
    bool is_excess = count->value > (double)bounds.most;
    struct ruling ruling =
        RULING_FAILURE(.is_definite = is_excess, .message = count_describe(trail, count),
                       .actual = effects_text(arena, count->value), .decisive = count->exchange);

    ruling.expected = effects_text(arena, (double)(is_excess ? bounds.most : bounds.least));
    if (is_excess && bounds.least < bounds.most)
        ruling.expected = arena_printf(arena, "at most %s", ruling.expected);
    if (count->kind != MOVE_EVENT)
        ruling.message = arena_printf(arena, "%s, and %zu key%s succeeded", ruling.message, bounds.keys,
                                      bounds.keys == 1 ? "" : "s");
    if (is_excess && count->probe->dependency && trail->entries[trail->entry_count - 1]->is_provoked)
        ruling.fix =
            "Derive the provider's key from the caller's key or the event's id, so that every attempt "
            "has the same key.";
    if (!is_excess)
        ruling.fix =
            "An effect is missing. Commit it with the write that acknowledges it, and under a name of its "
            "own. If it is only slow to show, raise limits.settle.";
    return ruling;
}

struct ruling effect_rule(const struct trail *trail, const struct end_state *ending)
{
    struct ruling ruling = {.verdict = VERDICT_SKIP};

    for (size_t i = 0; i < ending->count_count && !ruling.is_definite; i++) {
        const struct count *count = &ending->counts[i];
        struct bounds bounds = bounds_of(trail, count);

        if (!count->is_read)
            continue;
        if (ruling.verdict == VERDICT_SKIP)
            ruling.verdict = VERDICT_PASS;
        if (count->value > (double)bounds.most ||
            (count->value < (double)bounds.least && count->value == count->highest))
            ruling = miscount(trail, count, bounds);
        else if (count->value < count->highest && ruling.verdict == VERDICT_PASS)
            ruling = (struct ruling){VERDICT_INCONCLUSIVE, .decisive = count->exchange,
                                     .message = "a probe stopped showing an effect that it had shown"};
    }
    return ruling;
}
