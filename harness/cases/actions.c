/* Cases about an operation's `actions`. */
#include "generators.h"

#include "kontrak/model/lifecycle.h"

static struct value *add_action_case(struct case_input *input, const struct member *action, const char *where,
                                     const struct value *from)
{
    struct value *the_case = case_add(input, "%s, from %s", action->key->text, where);

    case_set(input, the_case, "action", action->key);
    case_set(input, the_case, "from", from);
    case_set(input, the_case, "unless_at", NULL);
    return the_case;
}

static void cases_allowed_actions(struct case_input *input)
{
    const struct value *actions = value_get(input->section, "actions");

    FOR_MEMBERS (action, actions) {
        struct value *the_case =
            add_action_case(input, action, "a state that allows it", value_get(action->value, "from"));
        struct value *goal = value_map(input->arena);

        value_set(input->arena, goal, "to", value_get(action->value, "to"));
        case_set(input, the_case, "then", goal);
        case_set_text(input, the_case, "outcome", "success");
        case_set(input, the_case, "may_lose_race", &value_true);
    }
}

static bool can_get_to(const struct value *operation, const struct value *state)
{
    FOR_ITEMS (initial, value_at(operation, "lifecycle.initial"))
        if (value_has_text(initial, state) || lifecycle_next_action(operation, initial, state))
            return true;
    return value_at(operation, "lifecycle.settles_within") != NULL;
}

static void cases_actions(struct case_input *input)
{
    const struct value *actions = value_get(input->section, "actions");

    cases_allowed_actions(input);
    FOR_MEMBERS (action, actions) {
        struct value *closed = value_list(input->arena), *open = value_list(input->arena);

        FOR_ITEMS (state, value_at(input->section, "lifecycle.final")) {
            if (value_has_text(value_get(action->value, "to"), state) ||
                value_has_text(value_get(action->value, "from"), state))
                value_append(input->arena, open, state);
            else if (can_get_to(input->section, state))
                value_append(input->arena, closed, state);
        }
        if (closed->count == 0)
            continue;
        struct value *the_case = add_action_case(input, action, "a final state", closed);

        case_set_text(input, the_case, "then", "unchanged");
        case_set_text(input, the_case, "outcome", "conflict");
        case_set(input, the_case, "may_lose_race", &value_false);
        case_set(input, the_case, "unless_at", open);
    }
}

const struct generator actions_generators[] = {
    {"allowed-actions", cases_allowed_actions},
    {"actions", cases_actions},
    {0},
};
