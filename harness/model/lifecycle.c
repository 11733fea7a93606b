#include "kontrak/model/lifecycle.h"

#include "kontrak/base/clock.h"
#include "kontrak/data/number.h"

bool lifecycle_declares(const struct value *operation, const struct value *state)
{
    const struct value *transitions = value_at(operation, "lifecycle.transitions");

    FOR_MEMBERS (from, transitions)
        if (value_has_text(from->key, state) || value_has_text(from->value, state))
            return true;
    return value_has_text(value_at(operation, "lifecycle.initial"), state) ||
           lifecycle_is_final(operation, state);
}

bool lifecycle_is_final(const struct value *operation, const struct value *state)
{
    return value_has_text(value_at(operation, "lifecycle.final"), state);
}

/* A breadth-first search. It maps each state found to the first action on the way there. */
static const struct value *search(struct arena *arena, const struct value *actions, const struct value *from,
                                  const struct value *goals, const struct value *transitions)
{
    struct value *found = value_map(arena);

    if (value_is_scalar(from))
        value_set(arena, found, from->text, &value_null);
    for (size_t i = 0; i < found->count; i++) {
        struct member here = found->members[i];

        if (value_has_text(goals, here.key))
            return here.value;
        FOR_ITEMS (next, value_get(transitions, here.key->text))
            if (!value_get(found, next->text))
                value_set(arena, found, next->text, here.value);
        FOR_MEMBERS (action, actions) {
            const char *to = value_text(value_get(action->value, "to"));

            if (to && value_has_text(value_get(action->value, "from"), here.key) && !value_get(found, to))
                value_set(arena, found, to, i == 0 ? action->key : here.value);
        }
    }
    return NULL;
}

bool lifecycle_leads_to(const struct value *operation, const struct value *from, const struct value *goals)
{
    struct arena *arena = arena_new();
    bool leads = search(arena, value_get(operation, "actions"), from, goals,
                        value_at(operation, "lifecycle.transitions")) != NULL;

    arena_free(arena);
    return leads;
}

const char *lifecycle_next_action(const struct value *operation, const struct value *from,
                                  const struct value *goals)
{
    struct arena *arena = arena_new();
    const struct value *name = search(arena, value_get(operation, "actions"), from, goals, NULL);

    arena_free(arena);
    return value_is(name, VALUE_STRING) ? name->text : NULL;
}

static bool is_made_on_request(const struct value *contract, const struct value *operation,
                               const struct value *from, const struct value *to)
{
    const char *receiving = value_text(value_at(contract, "receiver.operation"));

    FOR_MEMBERS (action, value_get(operation, "actions"))
        if (value_has_text(value_get(action->value, "from"), from) &&
            value_has_text(value_get(action->value, "to"), to))
            return true;
    return receiving && value_get(value_get(contract, "operations"), receiving) == operation &&
           value_has_text(value_at(contract, "receiver.sequence"), to);
}

static const struct value *own_transitions(struct arena *arena, const struct value *contract,
                                           const struct value *operation)
{
    const struct value *transitions = value_at(operation, "lifecycle.transitions");
    struct value *own = value_map(arena);

    FOR_MEMBERS (from, transitions) {
        struct value *next = value_list(arena);

        FOR_ITEMS (to, from->value)
            if (value_at(operation, "lifecycle.settles_within") ||
                !is_made_on_request(contract, operation, from->key, to))
                value_append(arena, next, to);
        if (!lifecycle_is_final(operation, from->key))
            value_add(arena, own, from->key, next);
    }
    return own;
}

bool lifecycle_moves_to(const struct value *contract, const struct value *operation, const struct value *from,
                        const struct value *goals)
{
    struct arena *arena = arena_new();
    bool moves = search(arena, NULL, from, goals, own_transitions(arena, contract, operation)) != NULL;

    arena_free(arena);
    return moves;
}

bool lifecycle_moves_on(const struct value *contract, const struct value *operation, const struct value *from)
{
    struct arena *arena = arena_new();
    bool moves =
        value_count(value_get_bytes(own_transitions(arena, contract, operation), value_bytes(from))) > 0;

    arena_free(arena);
    return moves;
}

enum version_order version_compare(const struct value *before, const struct value *after)
{
    double earlier, later;
    int order = value_equal(before, after) ? 0 : 1;

    if (value_is_scalar(before) && value_is_scalar(after)) {
        if (number_is_valid(value_bytes(before)) && number_is_valid(value_bytes(after)))
            order = number_compare(after->text, before->text);
        else if (clock_parse_rfc3339(&earlier, before->text) && clock_parse_rfc3339(&later, after->text))
            order = (later > earlier) - (later < earlier);
    }
    if (order == 0)
        return VERSION_SAME;
    return order < 0 ? VERSION_FELL : VERSION_ROSE;
}

bool version_is_above(const struct value *version, const struct value *other)
{
    return version && other && version_compare(version, other) == VERSION_FELL;
}
