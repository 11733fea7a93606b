/* What a search can judge, and what it may send, before it begins. */
#include "kontrak/explore/search.h"
#include "plot.h"

static bool has_own_probe(struct probes probes, bool *has_any)
{
    FOR_PROBES (probe, probes) {
        *has_any = true;
        if (!probe->is_shared)
            return true;
    }
    return false;
}

static int check_probes(struct finding *finding, const struct contract *contract, const struct topic *topic)
{
    struct arena *arena = finding->arena;
    bool has_any = false;

    if (has_own_probe(probes_of_effects(arena, contract, topic->operation), &has_any) ||
        has_own_probe(probes_of_effects(arena, contract, topic->receiver), &has_any))
        return 0;
    FOR_MEMBERS (action, topic->actions)
        if (has_own_probe(probes_of_action(arena, contract, topic->operation, action->value), &has_any))
            return 0;
    if (has_any)
        return finding_skip(finding, "histories run side by side, so effects must go by ${ref} or ${id}");
    return finding_skip(finding, "there is no probe of effects");
}

int search_check_needs(struct finding *finding, const struct contract *contract, struct subject subject,
                       enum rule rule)
{
    const struct topic *topic = topic_new(finding->arena, contract->root, subject);

    if (rule == RULE_EFFECTS)
        return check_probes(finding, contract, topic);
    if (rule == RULE_STATES && !topic_has_rules(topic))
        return finding_skip(finding, "there is no state or version to judge");
    if (rule == RULE_INVARIANTS && value_count(value_get(topic->operation, "invariants")) == 0)
        return finding_skip(finding, "there are no invariants");
    return 0;
}

static void add_move(struct arena *arena, struct value *steps, const struct topic *topic, enum move_kind kind,
                     size_t which)
{
    value_append(arena, steps, planned_step(arena, topic, &(struct planned){kind, .which = which}));
}

const struct value *search_sample(struct arena *arena, const struct contract *contract,
                                  struct subject subject)
{
    const struct topic *topic = topic_new(arena, contract->root, subject);
    struct value *steps = value_list(arena);

    if (topic->operation)
        add_move(arena, steps, topic, MOVE_REQUEST, 0);
    for (size_t i = 0; i < value_count(topic->actions); i++)
        add_move(arena, steps, topic, MOVE_ACTION, i);
    if (value_get(topic->operation, "update"))
        add_move(arena, steps, topic, MOVE_UPDATE, 0);
    if (topic->receiver)
        add_move(arena, steps, topic, MOVE_EVENT, 0);
    return history_check(arena, steps);
}
