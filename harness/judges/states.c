/* states: what the answers to `request` and `read` show of each resource, by the rule `initial`,
 * `transitions` or `version`. */
#include "judges.h"

#include "kontrak/data/json.h"
#include "kontrak/model/answer.h"
#include "kontrak/model/lifecycle.h"

#include <string.h>

struct change {
    const struct entry *before, *after; /* `before` is NULL for the first sight of a resource */
    bool follows_action;
};

/* Returns whether there was something to judge, or -1. */
typedef int change_rule(struct hearing *hearing, const struct change *change);

static const char *show(const struct hearing *hearing, const struct value *value)
{
    return json_describe(hearing->finding->arena, value);
}

static void cite(struct hearing *hearing, const struct change *change, const char *expected,
                 const char *actual)
{
    finding_cite(hearing->finding, change->before ? change->before->exchange : NULL);
    finding_cite(hearing->finding, change->after->exchange);
    finding_compare(hearing->finding, expected, actual);
}

static int rule_initial(struct hearing *hearing, const struct change *change)
{
    const struct value *initial = value_at(hearing->section, "lifecycle.initial"),
                       *state = change->after->state;

    if (change->before || value_has_text(initial, state))
        return !change->before;
    /* By the time of a read it may have moved on. */
    if (change->after->exchange->role == ROLE_READ)
        return 0;
    cite(hearing, change, statuses_describe(hearing->finding->arena, initial), show(hearing, state));
    return finding_fail(hearing->finding, "a new resource was in the state %s", show(hearing, state));
}

static int rule_transitions(struct hearing *hearing, const struct change *change)
{
    const struct value *to = change->after->state, *from = change->before ? change->before->state : to;
    struct arena *arena = hearing->finding->arena;

    if (change->after->exchange->role != ROLE_READ)
        return 0;
    if (!lifecycle_declares(hearing->section, to)) {
        cite(hearing, change, "a declared state", show(hearing, to));
        return finding_fail(hearing->finding, "the resource was in the state %s, which is not declared",
                            show(hearing, to));
    }
    if (value_has_text(from, to) || !lifecycle_declares(hearing->section, from))
        return 1;
    bool left_final = lifecycle_is_final(hearing->section, from) && !change->follows_action;

    if (!left_final && lifecycle_leads_to(hearing->section, from, to))
        return 1;
    cite(hearing, change,
         arena_printf(arena, left_final ? "still %s" : "a state that follows %s", show(hearing, from)),
         show(hearing, to));
    return finding_fail(hearing->finding, "the resource went from %s%s to %s",
                        left_final ? "the final state " : "", show(hearing, from), show(hearing, to));
}

static int rule_version(struct hearing *hearing, const struct change *change)
{
    const struct entry *before = change->before, *after = change->after;
    struct arena *arena = hearing->finding->arena;

    if (!after->version && after->exchange->role == ROLE_READ) {
        finding_cite(hearing->finding, after->exchange);
        return finding_unsure(hearing->finding, "read's answer has no version at %s",
                              location_describe(arena, value_get(hearing->section, "version")));
    }
    if (!before || !before->version)
        return 0;
    enum version_order order = version_compare(before->version, after->version);
    bool has_moved = !value_has_text(before->state, after->state);

    if (order == VERSION_ROSE || (order == VERSION_SAME && !has_moved))
        return has_moved;
    cite(hearing, change, arena_printf(arena, "a version above %s", show(hearing, before->version)),
         show(hearing, after->version));
    return finding_fail(hearing->finding, "the version %s from %s to %s",
                        order == VERSION_FELL ? "fell on the way" : "stood still on the way",
                        show(hearing, before->state), show(hearing, after->state));
}

/* The entries of one resource follow one another. */
static int walk(struct hearing *hearing, change_rule *rule)
{
    struct change change = {0};
    int judged = 0;

    FOR_ENTRIES (entry, hearing->recording) {
        change.follows_action |= entry->is_admitted && entry->exchange->role == ROLE_ACTION;
        if (!entry->state || entry->exchange->role > ROLE_READ)
            continue;
        change.before = change.after && strcmp(change.after->ref, entry->ref) == 0 ? change.after : NULL;
        change.after = entry;
        int rc = rule(hearing, &change);

        if (rc < 0)
            return -1;
        judged |= rc;
        /* A read that lags still shows the state before the action. */
        change.follows_action &= change.before && value_has_text(change.before->state, entry->state);
    }
    return judged;
}

static const struct value *as_names(struct arena *arena, const struct value *tree)
{
    struct value *names = value_is(tree, VALUE_MAP) ? value_map(arena) : value_list(arena);

    FOR_ITEMS (item, tree)
        value_append(arena, names, as_names(arena, item));
    FOR_MEMBERS (member, tree)
        value_add(arena, names, member->key, as_names(arena, member->value));
    return value_is_scalar(tree) ? value_from_bytes(arena, value_bytes(tree)) : names;
}

/* An action's way is as allowed as a transition. */
static const struct value *allowed_changes(struct arena *arena, const struct value *operation)
{
    const struct value *actions = value_get(operation, "actions");
    struct value *changes = value_clone(arena, value_at(operation, "lifecycle.transitions"));

    FOR_MEMBERS (action, actions) {
        FOR_ITEMS (from, value_get(action->value, "from")) {
            const struct value *known = value_get(changes, from->text), *to = value_get(action->value, "to");
            struct value *next = known ? value_clone(arena, known) : value_list(arena);

            if (!value_has_text(next, to))
                value_append(arena, next, to);
            value_set(arena, changes, from->text, next);
        }
    }
    return changes;
}

static void draw(struct hearing *hearing)
{
    struct arena *arena = hearing->finding->arena;
    struct value *figure = value_clone(arena, value_get(hearing->section, "lifecycle")),
                 *seen = value_list(arena);
    const struct entry *last = NULL;

    FOR_ENTRIES (entry, hearing->recording) {
        if (!value_is_scalar(entry->state) || entry->exchange->role > ROLE_READ)
            continue;
        if (last && strcmp(last->ref, entry->ref) == 0 && !value_has_text(last->state, entry->state)) {
            struct value *change = value_list(arena);

            value_append(arena, change, last->state);
            value_append(arena, change, entry->state);
            value_append(arena, seen, change);
        }
        last = entry;
    }
    value_remove(figure, "settles_within");
    value_set(arena, figure, "transitions", allowed_changes(arena, hearing->section));
    value_set(arena, figure, "seen", seen);
    finding_add_figure(hearing->finding, "lifecycle", as_names(arena, figure));
}

int judge_states(struct hearing *hearing)
{
    bool is_version = value_is_text(hearing->rule, "version"),
         is_initial = value_is_text(hearing->rule, "initial");
    int judged = walk(hearing, is_version ? rule_version : is_initial ? rule_initial : rule_transitions);

    if (!is_version && !is_initial)
        draw(hearing);
    if (judged != 0)
        return judged < 0 ? -1 : 0;
    if (is_version)
        return finding_skip(hearing->finding, "the state did not change, by time or by an action");
    return finding_unsure(hearing->finding, "the answer to %s has no state at %s",
                          is_initial ? "request" : "read",
                          location_describe(hearing->finding->arena, value_get(hearing->section, "state")));
}
