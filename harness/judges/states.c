/* states: what the responses to `request` and `read` show of each resource, by the rule `initial`,
 * `transitions` or `version`. */
#include "judges.h"

#include "kontrak/data/json.h"
#include "kontrak/model/lifecycle.h"
#include "kontrak/model/response.h"

#include <string.h>

struct change {
    const struct move *before, *after; /* `before` is NULL for the first sight of a resource */
    bool follows_action;
};

/* Returns whether there was something to judge, or -1. */
typedef int change_rule(struct judge_input *input, const struct change *change);

static const char *show(const struct judge_input *input, const struct value *value)
{
    return json_describe(input->finding->arena, value);
}

static void cite(struct judge_input *input, const struct change *change, const char *expected,
                 const char *actual)
{
    finding_cite(input->finding, change->before ? change->before->exchange : NULL);
    finding_cite(input->finding, change->after->exchange);
    finding_compare(input->finding, expected, actual);
}

static int rule_initial(struct judge_input *input, const struct change *change)
{
    const struct value *initial = value_at(input->section, "lifecycle.initial"),
                       *state = change->after->state;

    if (change->before || value_has_text(initial, state))
        return !change->before;
    /* By the time of a read it may have moved on. */
    if (change->after->exchange->role == ROLE_READ)
        return 0;
    cite(input, change, statuses_describe(input->finding->arena, initial), show(input, state));
    return finding_fail(input->finding, "a new resource was in the state %s", show(input, state));
}

static int rule_transitions(struct judge_input *input, const struct change *change)
{
    const struct value *to = change->after->state, *from = change->before ? change->before->state : to;
    struct arena *arena = input->finding->arena;

    if (change->after->exchange->role != ROLE_READ)
        return 0;
    if (!lifecycle_declares(input->section, to)) {
        cite(input, change, "a declared state", show(input, to));
        return finding_fail(input->finding, "the resource was in the state %s, which is not declared",
                            show(input, to));
    }
    if (value_has_text(from, to) || !lifecycle_declares(input->section, from))
        return 1;
    bool left_final = lifecycle_is_final(input->section, from) && !change->follows_action;

    if (!left_final && lifecycle_leads_to(input->section, from, to))
        return 1;
    cite(input, change,
         arena_printf(arena, left_final ? "still %s" : "a state that follows %s", show(input, from)),
         show(input, to));
    return finding_fail(input->finding, "the resource went from %s%s to %s",
                        left_final ? "the final state " : "", show(input, from), show(input, to));
}

static int rule_version(struct judge_input *input, const struct change *change)
{
    const struct move *before = change->before, *after = change->after;
    struct arena *arena = input->finding->arena;

    if (!after->version && after->exchange->role == ROLE_READ) {
        finding_cite(input->finding, after->exchange);
        return finding_unsure(input->finding, "read's response has no version at %s",
                              location_describe(arena, value_get(input->section, "version")));
    }
    if (!before || !before->version)
        return 0;
    enum version_order order = version_compare(before->version, after->version);
    bool has_moved = !value_has_text(before->state, after->state);

    if (order == VERSION_ROSE || (order == VERSION_SAME && !has_moved))
        return has_moved;
    cite(input, change, arena_printf(arena, "a version above %s", show(input, before->version)),
         show(input, after->version));
    return finding_fail(input->finding, "the version %s from %s to %s",
                        order == VERSION_FELL ? "fell on the way" : "stood still on the way",
                        show(input, before->state), show(input, after->state));
}

/* The moves of one resource follow one another. */
static int walk(struct judge_input *input, change_rule *rule)
{
    struct change change = {0};
    int judged = 0;

    FOR_EVIDENCE (move, input->history) {
        change.follows_action |= move->is_admitted && move->exchange->role == ROLE_ACTION;
        if (!move->state || move->exchange->role > ROLE_READ)
            continue;
        change.before = change.after && strcmp(change.after->ref, move->ref) == 0 ? change.after : NULL;
        change.after = move;
        int rc = rule(input, &change);

        if (rc < 0)
            return -1;
        judged |= rc;
        /* A read that lags still shows the state before the action. */
        change.follows_action &= change.before && value_has_text(change.before->state, move->state);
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

            if (to && !value_has_text(next, to))
                value_append(arena, next, to);
            value_set(arena, changes, from->text, next);
        }
    }
    return changes;
}

static void draw(struct judge_input *input)
{
    struct arena *arena = input->finding->arena;
    struct value *figure = value_clone(arena, value_get(input->section, "lifecycle")),
                 *seen = value_list(arena);
    const struct move *last = NULL;

    FOR_EVIDENCE (move, input->history) {
        if (!value_is_scalar(move->state) || move->exchange->role > ROLE_READ)
            continue;
        if (last && strcmp(last->ref, move->ref) == 0 && !value_has_text(last->state, move->state)) {
            struct value *change = value_list(arena);

            value_append(arena, change, last->state);
            value_append(arena, change, move->state);
            value_append(arena, seen, change);
        }
        last = move;
    }
    value_remove(figure, "settles_within");
    value_set(arena, figure, "transitions", allowed_changes(arena, input->section));
    value_set(arena, figure, "seen", seen);
    finding_add_figure(input->finding, "lifecycle", as_names(arena, figure));
}

static int conclude(struct judge_input *input, int judged, const char *role)
{
    if (judged != 0)
        return judged < 0 ? -1 : 0;
    return finding_unsure(input->finding, "the response to %s has no state at %s", role,
                          location_describe(input->finding->arena, value_get(input->section, "state")));
}

int judge_states(struct judge_input *input)
{
    int judged;

    if (value_is_text(input->rule, "initial"))
        return conclude(input, walk(input, rule_initial), "request");
    if (value_is_text(input->rule, "version")) {
        judged = walk(input, rule_version);
        if (judged == 0)
            return finding_skip(input->finding, "the state did not change, by time or by an action");
        return judged < 0 ? -1 : 0;
    }
    judged = walk(input, rule_transitions);
    draw(input);
    return conclude(input, judged, "read");
}
