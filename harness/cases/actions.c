/* Cases about an operation's `actions`. */
#include "generators.h"

#include "kontrak/model/lifecycle.h"

static struct value *add_action_case(struct casting *casting, const struct member *action, const char *where,
                                     const struct value *from)
{
    struct value *the_case = case_add(casting, "%s, from %s", action->key->text, where);

    case_set(casting, the_case, "action", action->key);
    case_set(casting, the_case, "from", from);
    return the_case;
}

void cases_allowed_actions(struct casting *casting)
{
    const struct value *actions = value_get(casting->section, "actions");

    FOR_MEMBERS (action, actions) {
        struct value *the_case =
            add_action_case(casting, action, "a state that allows it", value_get(action->value, "from"));
        struct value *goal = value_map(casting->arena);

        value_set(casting->arena, goal, "to", value_get(action->value, "to"));
        case_set(casting, the_case, "then", goal);
        case_set_text(casting, the_case, "gets", "success");
        case_set(casting, the_case, "may_lose_race", &value_true);
    }
}

static bool can_get_to(const struct value *operation, const struct value *state)
{
    FOR_ITEMS (initial, value_at(operation, "lifecycle.initial"))
        if (value_has_text(initial, state) || lifecycle_next_action(operation, initial, state))
            return true;
    return value_at(operation, "lifecycle.settles_within") != NULL;
}

void cases_actions(struct casting *casting)
{
    const struct value *actions = value_get(casting->section, "actions");

    cases_allowed_actions(casting);
    FOR_MEMBERS (action, actions) {
        struct value *closed = value_list(casting->arena), *open = value_list(casting->arena);

        FOR_ITEMS (state, value_at(casting->section, "lifecycle.final")) {
            if (value_has_text(value_get(action->value, "to"), state) ||
                value_has_text(value_get(action->value, "from"), state))
                value_append(casting->arena, open, state);
            else if (can_get_to(casting->section, state))
                value_append(casting->arena, closed, state);
        }
        if (closed->count == 0)
            continue;
        struct value *the_case = add_action_case(casting, action, "a final state", closed);

        case_set_text(casting, the_case, "then", "unchanged");
        case_set_text(casting, the_case, "gets", "conflict");
        case_set(casting, the_case, "may_lose_race", &value_false);
        case_set(casting, the_case, "unless_at", open);
    }
}
