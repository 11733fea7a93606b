#include "script.h"

#include "kontrak/steps/stage.h"

struct footprint {
    struct arena *arena;
    const struct plan *plan;
    struct value *actions;
};

static void add(struct footprint *footprint, const struct value *action)
{
    FOR_ITEMS (each, action)
        add(footprint, each);
    if (value_is(action, VALUE_MAP))
        value_append(footprint->arena, footprint->actions, action);
}

static bool names(const struct value *tree, const char *identity)
{
    FOR_ITEMS (item, tree)
        if (names(item, identity))
            return true;
    FOR_MEMBERS (member, tree)
        if (names(member->value, identity))
            return true;
    return value_is_text(tree, identity);
}

static void add_step(struct footprint *footprint, const struct value *step, const struct value *section)
{
    const struct value *hooks = value_get(footprint->plan->contract->root, "hooks");
    const char *probe = value_text(value_get(step, "probe")), *hook = value_text(value_get(step, "hook"));
    bool awaits_events = value_is_text(value_get(step, "deliver"), "earlier");

    if (value_is_text(value_get(step, "call"), "compensate"))
        add(footprint, value_at(section, "rollback.compensate"));
    if (value_get(step, "run"))
        add(footprint, section);
    if (hook)
        add(footprint, value_get(hooks, hook));
    if (probe)
        add(footprint, probe_named(section, probe));
    if (awaits_events)
        add(footprint, probe_named(section, value_get(section, "state") ? "state" : "effects"));
    if (probe || awaits_events || value_get(step, "follow"))
        add(footprint, value_get(hooks, "drain"));
}

bool script_reads_log(const struct value *script)
{
    return script_has_step(script, "log", NULL) || value_is_text(value_get(script, "in"), "logs");
}

static void add_script(struct footprint *footprint, const struct value *script, const struct value *section)
{
    const struct value *contract = footprint->plan->contract->root;
    const struct value *recordings = footprint->plan->catalogue.recordings;
    const struct value *identities = value_get(contract, "identities");

    if (!script)
        return;
    FOR_ITEMS (step, value_get(script, "steps"))
        add_step(footprint, step, section);
    if (script_reads_log(script))
        add(footprint, value_get(contract, "logs"));
    if (script_has_step(script, "listen", NULL)) {
        add(footprint, value_at(contract, "sender.subscribe"));
        add(footprint, value_at(contract, "sender.unsubscribe"));
    }
    FOR_MEMBERS (identity, identities)
        if (names(script, identity->key->text) || names(section, identity->key->text) ||
            (value_is_text(identity->key, "expired") && names(script, "bad-credentials")))
            add(footprint, identity->value);
    add_script(footprint, value_get_bytes(recordings, value_bytes(value_get(script, "control"))), section);
    FOR_ITEMS (name, value_get(script, "uses"))
        add_script(footprint, value_get(recordings, name->text), section);
}

const struct value *script_actions(struct arena *arena, const struct plan *plan, const struct value *script,
                                   struct subject subject)
{
    struct footprint footprint = {arena, plan, value_list(arena)};

    add(&footprint, value_get(plan->contract->root, "auth"));
    add(&footprint, value_get(subject.section, "setup"));
    add(&footprint, value_get(subject.section, "cleanup"));
    add_script(&footprint, script, subject.section);
    return footprint.actions;
}

bool script_runs_alone(const struct plan *plan, const struct value *script, struct subject subject)
{
    const struct value *fail_next = value_at(plan->contract->root, "hooks.fail_next");
    const struct scope *variables = &plan->contract->variables;

    FOR_ITEMS (step, value_get(script, "steps")) {
        const char *name = value_is_text(value_get(step, "deliver"), "earlier")
                               ? "effects"
                               : value_text(value_get(step, "probe"));
        const struct value *probe = name ? probe_named(subject.section, name) : NULL;

        if (probe && !intent_is_mentioned(probe, subject.section, variables))
            return true;
    }
    if (value_is_text(value_get(script, "for"), "sender") &&
        value_at(plan->contract->root, "sender.subscribe"))
        return true;
    /* Whatever came next would take the failure. */
    if (script_has_step(script, "hook", "fail_next") &&
        !intent_is_mentioned(fail_next, subject.section, variables))
        return true;
    return value_is_true(value_get(script, "alone"));
}

bool script_is_plain(const struct value *script)
{
    return !value_get(script, "for") && !value_get(script, "cases");
}
