/* Cases about an operation's `actions` and its `update`. */
#include "generators.h"

#include "kontrak/data/jsonpath.h"
#include "kontrak/model/lifecycle.h"

#include <string.h>

static struct value *add_action_case(struct case_input *input, const struct member *action, const char *where,
                                     const struct value *from)
{
    struct value *the_case = case_add(input, "%s, from %s", action->key->text, where);

    case_set(input, the_case, "action", action->key);
    case_set(input, the_case, "from", from);
    return the_case;
}

static void add_allowed(struct case_input *input, const struct member *action, const struct value *state)
{
    struct value *the_case =
        state ? add_action_case(input, action, state->text, state)
              : add_action_case(input, action, "a state that allows it", value_get(action->value, "from"));
    const struct value *to = value_get(action->value, "to");

    /* With no `to`, it stays where it was. */
    case_set(input, the_case, "then", case_map_of(input, "to", to ? to : value_get(the_case, "from")));
    case_set(input, the_case, "allowed", &value_true);
    case_set(input, the_case, "refusal", NULL);
    case_set_text(input, the_case, "or", state ? "skip" : NULL);
}

static bool is_reached_by_actions(const struct value *operation, const struct value *state)
{
    FOR_ITEMS (initial, value_at(operation, "lifecycle.initial"))
        if (lifecycle_next_action(operation, initial, state))
            return true;
    return false;
}

/* From the nearest state that allows it, and from each other that the resource can be brought to and kept in.
 */
static void cases_allowed_actions(struct case_input *input)
{
    FOR_MEMBERS (action, value_get(input->section, "actions")) {
        const struct value *from = value_get(action->value, "from");

        add_allowed(input, action, NULL);
        FOR_ITEMS (state, from)
            if (from->count > 1 && is_reached_by_actions(input->section, state) &&
                !lifecycle_moves_on(input->contract, input->section, state) &&
                !value_has_text(value_get(action->value, "to"), state))
                add_allowed(input, action, state);
    }
}

static void add_states(struct arena *arena, struct value *states, const struct value *more)
{
    FOR_ITEMS (state, more)
        if (!value_has_text(states, state))
            value_append(arena, states, state);
}

static void add_refused(struct case_input *input, const struct member *action, const struct value *state)
{
    struct value *the_case = add_action_case(input, action, state->text, state);
    struct value *outcomes = value_list(input->arena);

    value_append(input->arena, outcomes, value_string(input->arena, "conflict"));
    /* By the time that it arrives, it may be allowed, or be a harmless repeat. */
    if (lifecycle_moves_to(input->contract, input->section, state, value_get(action->value, "from")) ||
        lifecycle_moves_to(input->contract, input->section, state, value_get(action->value, "to")))
        value_append(input->arena, outcomes, value_string(input->arena, "success"));
    case_set_text(input, the_case, "then", "unchanged");
    case_set(input, the_case, "allowed", NULL);
    case_set(input, the_case, "refusal", outcomes);
    case_set_text(input, the_case, "or", "skip");
}

static void cases_actions(struct case_input *input)
{
    const struct value *actions = value_get(input->section, "actions");
    struct value *states = value_list(input->arena);

    add_states(input->arena, states, value_at(input->section, "lifecycle.initial"));
    FOR_MEMBERS (from, value_at(input->section, "lifecycle.transitions"))
        add_states(input->arena, states, from->value);
    cases_allowed_actions(input);
    FOR_MEMBERS (action, actions) {
        FOR_ITEMS (state, states)
            if (!value_has_text(value_get(action->value, "from"), state) &&
                !value_has_text(value_get(action->value, "to"), state))
                add_refused(input, action, state);
    }
}

static bool names_free_text(const char *path)
{
    static const char *const names[] = {"note", "description", "comment", "memo", "title", NULL};

    return name_has_any(path, names);
}

static bool is_free_text(const char *path, const struct value *text)
{
    return names_free_text(path) || strchr(text->text, ' ');
}

/* The JSONPath of a note that is made from a template, and so is the same in all of an intent's updates. */
static const char *templated_note(struct arena *arena, const struct value *node, const char *path)
{
    FOR_MEMBERS (member, node) {
        if (member->key->is_template)
            continue;
        const char *inner = jsonpath_member(arena, path, value_bytes(member->key));

        if (value_is(member->value, VALUE_STRING) && member->value->is_template &&
            names_free_text(member->key->text) && !strcasestr(member->key->text, "id") &&
            !template_mentions(member->value, "version"))
            return inner;
        if ((inner = templated_note(arena, member->value, inner)))
            return inner;
    }
    return NULL;
}

/* An edit that makes the update another one, or NULL. An API may take a change that it has already made,
 * whatever its version, and only a different update shows whose change stands. */
static const struct value *other_update(const struct case_input *input)
{
    struct case_input of_update = *input;

    of_update.section = case_map_of(input, "request", value_get(input->section, "update"));

    const struct value *strings = cases_free_strings(&of_update);

    FOR_MEMBERS (string, strings) {
        char *text = arena_strdup(input->arena, string->value->text);
        char *letter = strpbrk(text, "abcdefghijklmnopqrstuvwxy");

        if (!letter || !is_free_text(string->key->text, string->value))
            continue;
        ++*letter;
        return case_map_of(input, string->key->text, value_string(input->arena, text));
    }

    const char *note = templated_note(input->arena, case_body(&of_update), "$");

    return note ? case_map_of(input, note, value_string(input->arena, "changed again")) : NULL;
}

static void cases_stale_update(struct case_input *input)
{
    struct value *the_case = value_map(input->arena);

    case_set(input, the_case, "edits", other_update(input));
    /* One that settles meanwhile may take no more updates. */
    case_set(input, the_case, "stands_still",
             value_at(input->section, "lifecycle.settles_within") ? NULL : &value_true);
    value_append(input->arena, input->cases, the_case);
}

/* Whether `second` may rightly succeed once `first` has. */
static bool may_follow(const struct case_input *input, const struct value *first, const struct value *second)
{
    const struct value *state = value_get(first, "to");

    return !state || lifecycle_moves_to(input->contract, input->section, state, value_get(second, "from")) ||
           lifecycle_moves_to(input->contract, input->section, state, value_get(second, "to"));
}

static void set_racer(struct case_input *input, struct value *the_case, const char *place, const char *route,
                      const char *name)
{
    struct value *racer = value_map(input->arena);

    case_set_text(input, racer, "route", route);
    case_set_text(input, racer, "name", name);
    case_set(input, the_case, place, racer);
}

static void add_race(struct case_input *input, const struct member *first, const struct member *second)
{
    struct value *shared = value_list(input->arena);
    const char *one = first->key->text, *other = second->key->text;

    FOR_ITEMS (state, value_get(first->value, "from"))
        if (value_has_text(value_get(second->value, "from"), state))
            value_append(input->arena, shared, state);
    if (shared->count == 0 || may_follow(input, first->value, second->value) ||
        may_follow(input, second->value, first->value))
        return;

    struct value *the_case = case_add(input, "%s against %s", one, other);

    set_racer(input, the_case, "one", arena_printf(input->arena, "actions.%s", one), one);
    set_racer(input, the_case, "other", arena_printf(input->arena, "actions.%s", other), other);
    case_set(input, the_case, "from", shared);
    case_set(input, the_case, "may_rest", NULL);
    case_set(input, the_case, "edits", NULL);
}

static void cases_rivals(struct case_input *input)
{
    const struct value *actions = value_get(input->section, "actions");

    cases_none(input, NULL, "no two actions exclude one another, and there is no update by version");
    for (size_t i = 0; i < value_count(actions); i++)
        for (size_t j = i + 1; j < actions->count; j++)
            add_race(input, &actions->members[i], &actions->members[j]);
    if (!value_get(input->section, "version") ||
        !template_mentions(value_get(input->section, "update"), "version"))
        return;

    struct value *the_case = case_add(input, "two updates of one version");

    set_racer(input, the_case, "one", "update", "update");
    set_racer(input, the_case, "other", "update", "update");
    case_set(input, the_case, "may_rest", &value_true);
    case_set(input, the_case, "from", NULL);
    case_set(input, the_case, "edits", other_update(input));
}

const struct generator actions_generators[] = {
    {"allowed-actions", cases_allowed_actions},
    {"actions", cases_actions},
    {"stale-update", cases_stale_update},
    {"rivals", cases_rivals},
    {0},
};
