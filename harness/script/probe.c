#include "kontrak/script/probe.h"

bool action_mentions(const struct value *action, const char *name, const struct contract *contract)
{
    if (template_mentions(action, name))
        return true;
    FOR_MEMBERS (variable, contract->variables.variables)
        if (template_is_in(variable->value) && template_mentions(action, variable->key->text) &&
            action_mentions(variable->value, name, contract))
            return true;
    return false;
}

static bool mentions_capture(const struct value *action, const struct value *capturer,
                             const struct contract *contract)
{
    FOR_MEMBERS (capture, value_get(capturer, "capture"))
        if (action_mentions(action, capture->key->text, contract))
            return true;
    return false;
}

/* A receiver with an `operation` has that one's captures. */
static const struct value *capturing_section(const struct value *section, const struct contract *contract)
{
    const struct value *name = value_get(section, "operation");

    if (!name)
        return section;
    return value_get_bytes(value_get(contract->root, "operations"), value_bytes(name));
}

bool action_needs_setup(const struct value *action, const struct value *section,
                        const struct contract *contract)
{
    FOR_ITEMS (step, value_get(capturing_section(section, contract), "setup"))
        if (mentions_capture(action, step, contract))
            return true;
    return false;
}

bool action_names_intent(const struct value *action, const struct value *section,
                         const struct contract *contract)
{
    static const char *const own_names[] = {"ref", "key", "id", "event_id", "resource_id", "uuid"};

    for (size_t i = 0; i < COUNT_OF(own_names); i++)
        if (action_mentions(action, own_names[i], contract))
            return true;
    return action_needs_setup(action, section, contract) ||
           mentions_capture(action, capturing_section(section, contract), contract);
}

struct probes probes_of_one(struct arena *arena, struct probe probe)
{
    if (!probe.request)
        return (struct probes){0};

    struct probe *kept = ARENA_NEW(arena, struct probe);

    *kept = probe;
    return (struct probes){kept, 1};
}

static struct probe probe_of(enum probe_kind kind, const struct value *request, const struct value *section,
                             const struct contract *contract)
{
    const char *dependency = value_text(value_get(request, "dependency"));

    if (dependency)
        return (struct probe){kind,
                              request,
                              .name = dependency,
                              .dependency = dependency,
                              .is_exact = true,
                              .is_of_receiver = section == value_get(contract->root, "receiver")};
    return (struct probe){.kind = kind,
                          .request = request,
                          .is_shared = request && !action_names_intent(request, section, contract),
                          .goes_by_id =
                              value_get(section, "request") && (action_mentions(request, "id", contract) ||
                                                                mentions_capture(request, section, contract)),
                          .is_of_receiver = section == value_get(contract->root, "receiver")};
}

/* By where it reads, which is what its owner knows it by. */
static const char *name_in_list(struct arena *arena, const struct value *request, size_t index)
{
    const char *place = value_text(value_get(request, "path"));

    if (!place)
        place = value_text(value_get(request, "url"));
    if (!place)
        place = value_text(value_item(value_get(request, "command"), 0));
    return arena_printf(arena, "effects[%zu] (%s)", index, place);
}

struct probes probes_of_effects(struct arena *arena, const struct contract *contract,
                                const struct value *section)
{
    const struct value *effects = value_get(section, "effects");

    if (!value_is(effects, VALUE_LIST))
        return probes_of_one(arena, probe_of(PROBE_EFFECTS, effects, section, contract));

    struct probe *items = ARENA_ARRAY(arena, struct probe, effects->count);

    for (size_t i = 0; i < effects->count; i++) {
        items[i] = probe_of(PROBE_EFFECTS, effects->items[i], section, contract);
        if (!items[i].name)
            items[i].name = name_in_list(arena, effects->items[i], i);
    }
    return (struct probes){items, effects->count};
}

struct probes probes_of_applied(struct arena *arena, const struct value *operation)
{
    return probes_of_one(arena,
                         (struct probe){PROBE_APPLIED, .request = value_at(operation, "rollback.applied")});
}

struct probes probes_of_state(struct arena *arena, const struct contract *contract)
{
    const struct value *receiver = value_get(contract->root, "receiver");

    return probes_of_one(arena, probe_of(PROBE_VALUE, value_get(receiver, "state"), receiver, contract));
}

struct probes probes_in_state(struct arena *arena, const struct contract *contract, size_t rank)
{
    const struct value *receiver = value_get(contract->root, "receiver");
    const struct value *name = value_item(value_get(receiver, "sequence"), rank);
    struct probe probe = probe_of(PROBE_IN_STATE, value_get(receiver, "state"), receiver, contract);

    probe.stored = value_get(value_get_bytes(value_get(receiver, "states"), value_bytes(name)), "stored");
    return probes_of_one(arena, probe);
}
