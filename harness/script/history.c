/* What `history: true` adds to a case: its operations' invariants, and the traffic of judging it. */
#include "parts.h"

struct probes probes_of_action(struct arena *arena, const struct contract *contract,
                               const struct value *operation, const struct value *action)
{
    if (!value_get(action, "effects"))
        return (struct probes){0};

    /* They may use what the operation captures. */
    struct value *section = value_clone(arena, operation);

    value_set(arena, section, "effects", value_get(action, "effects"));
    return probes_of_effects(arena, contract, section);
}

static void compile_invariant(struct case_source *source, struct intent_plan *intent,
                              const struct member *written)
{
    struct arena *arena = source->compiler->arena;
    struct invariant invariant = {written->key->text, intent, .steps = {0}};
    bool asserts = false;

    /* Of the plans with that name, its steps are to find this one. */
    intent->used_at = ++source->steps_so_far;
    source->invariant_of = intent->name;
    for (size_t i = 0; i < written->value->count && !source->has_failed; i++) {
        const char *where = arena_printf(arena, "invariants.%s[%zu]", invariant.name, i);
        struct step *step = step_compile(source, written->value->items[i], where);

        if (!step)
            return;
        asserts |= step->asserts;
        if (step->kind->traits)
            step->kind->traits(&source->built->traits, step);
        ARENA_PUSH(arena, invariant.steps.items, invariant.steps.count, step);
    }
    source->invariant_of = NULL;
    if (!asserts)
        case_refuse(source, written->key->place,
                    "the invariant \"%s\" has nothing to expect; give a step an \"expect\"", invariant.name);
    ARENA_PUSH(arena, source->built->invariants, source->built->invariant_count, invariant);
}

/* A counter that all intents share is left out, since histories run side by side. */
static void count_probes(struct traits *traits, struct probes probes)
{
    FOR_PROBES (probe, probes)
        if (!probe->is_shared)
            traits_probes(traits, (struct probes){probe, 1});
}

static void count_readings(struct case_source *source, const struct intent_plan *intent)
{
    const struct contract *contract = source->compiler->contract;
    const struct value *section = intent->subject.section;
    struct traits *traits = &source->built->traits;

    traits_poll(traits, value_get(section, "read"), 1);
    traits_poll(traits, value_at(contract->root, "hooks.drain"), 1);
    if (intent->has_deliveries)
        traits_poll(traits, value_at(contract->root, "receiver.state"), 1);
    count_probes(traits, intent->effects);
    count_probes(traits, intent->event_effects);
    FOR_MEMBERS (action, value_get(section, "actions"))
        count_probes(traits, probes_of_action(source->compiler->arena, contract, section, action->value));
}

bool history_compile(struct case_source *source)
{
    struct script_case *built = source->built;
    size_t count = built->intent_count;
    bool has_moves = false;

    built->traits.contract = source->compiler->contract;
    for (size_t i = 0; i < count; i++) {
        struct intent_plan *intent = built->intents[i];

        if (!intent->is_made && !intent->has_deliveries)
            continue;
        has_moves = true;
        count_readings(source, intent);
        FOR_MEMBERS (invariant, value_get(intent->subject.section, "invariants"))
            compile_invariant(source, intent, invariant);
    }
    return has_moves;
}
