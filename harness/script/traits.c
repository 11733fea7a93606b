#include "kontrak/script/traits.h"

#include "kontrak/io/url.h"
#include "kontrak/model/event.h"
#include "kontrak/model/payload.h"

static bool may_create(const struct value *action)
{
    const struct value *method = value_get(action, "method");

    if (!method)
        return payload_fields(action) || value_get(action, "body");
    return !value_is_text(method, "GET") && !value_is_text(method, "HEAD") &&
           !value_is_text(method, "DELETE");
}

static void note_command(struct traits *traits, const struct value *owner)
{
    if (!traits->command)
        traits->command = value_get(owner, "command");
    FOR_ITEMS (step, value_at(owner, "login.steps"))
        note_command(traits, step);
}

void traits_identity(struct traits *traits, const char *name)
{
    if (name)
        note_command(traits, value_get(value_get(traits->contract->root, "identities"), name));
}

static void count_requests(struct traits *traits, const struct value *action, double count)
{
    note_command(traits, value_get(traits->contract->root, "auth"));
    note_command(traits, action);
    traits_identity(traits, value_text(value_get(action, "as")));
    traits->requests += count;
}

void traits_act(struct traits *traits, const struct value *action, double count)
{
    FOR_ITEMS (each, action)
        traits_act(traits, each, count);
    if (!value_is(action, VALUE_MAP))
        return;
    count_requests(traits, action, count);
    if (may_create(action) || value_get(action, "command"))
        traits->writes += count;
}

void traits_poll(struct traits *traits, const struct value *action, double count)
{
    traits->meets_dependencies |= value_get(action, "dependency") != NULL;
    if (!action || value_get(action, "dependency"))
        return;
    count_requests(traits, action, count);
    traits->polled += count;
}

static void count_baselines(struct traits *traits, struct probes probes, double count)
{
    FOR_PROBES (probe, probes)
        traits_poll(traits, probe->request, count);
}

void traits_intents(struct traits *traits, const struct intent_plan *intent, double count)
{
    traits_identity(traits, intent->as);
    traits_act(traits, value_get(intent->subject.section, "setup"), count);
    /* With `receiver.operation`, events are about what that makes. */
    if (intent->has_deliveries && value_get(intent->subject.section, "request"))
        traits_calls(traits, intent->subject.section, count);
    if (intent->counts_effects)
        count_baselines(traits, intent->effects, count);
    if (intent->counts_event_effects)
        count_baselines(traits, intent->event_effects, count);
}

void traits_calls(struct traits *traits, const struct value *operation, double count)
{
    const struct value *request = value_get(operation, "request"), *cleanup = value_get(operation, "cleanup");

    traits_poll(traits, request, count);
    if (may_create(request))
        traits->writes += count;
    if (cleanup)
        count_requests(traits, cleanup, count);
}

void traits_actions(struct traits *traits, const struct value *operation)
{
    FOR_MEMBERS (action, value_get(operation, "actions")) {
        traits_poll(traits, value_get(action->value, "request"), 1);
        traits_poll(traits, value_get(operation, "read"), 1);
    }
}

void traits_events(struct traits *traits, double count)
{
    traits->delivers = true;
    traits->requests += count;
    traits->writes += count;
}

void traits_probes(struct traits *traits, struct probes probes)
{
    FOR_PROBES (probe, probes) {
        traits_poll(traits, probe->request, 1);
        traits->runs_alone |= probe->is_shared;
    }
    if (probes.count > 0)
        traits_poll(traits, value_at(traits->contract->root, "hooks.drain"), 1);
}

void traits_sentinel(struct traits *traits, const struct intent_plan *intent, struct probes probes)
{
    traits_intents(traits, intent, 1);
    if (value_get(intent->subject.section, "request"))
        traits_calls(traits, intent->subject.section, 1);
    if (probes.count > 0 && probes.items[0].is_of_receiver)
        traits_events(traits, (double)receiver_state_count(traits->contract->root));
    traits_probes(traits, probes);
}

/* An address that only the run can fill in may be anywhere, unless its origin is spelled out. */
static int leave_open(const struct value **out, struct arena *arena, const struct template_part *part,
                      void *unused, struct error *err)
{
    (void)part, (void)unused, (void)err;
    *out = value_string(arena, "unknown");
    return 0;
}

static bool is_on_loopback(const struct traits *traits, const struct value *address)
{
    struct scope scope = {.variables = traits->contract->variables.variables, .resolve = leave_open};
    struct arena *arena = arena_new();
    struct error ignored = {0};
    struct origin origin;
    struct bytes text;
    bool is_loopback = address && template_text(&text, arena, address, &scope, NULL, &ignored) == 0 &&
                       url_origin(&origin, arena, text.data) && origin.is_loopback;

    arena_free(arena);
    return is_loopback;
}

void traits_storm(struct traits *traits, const struct value *request)
{
    const struct value *address = value_get(request, "url");

    if (!address)
        address = value_get(traits->contract->root, "base_url");
    traits->storms = traits->runs_alone = true;
    traits->storms_elsewhere |= !is_on_loopback(traits, address);
    FOR_ITEMS (replica, value_get(traits->contract->root, "replicas"))
        traits->storms_elsewhere |= !is_on_loopback(traits, replica);
}

void traits_add(struct traits *sum, const struct traits *part, double times)
{
    sum->requests += part->requests * times;
    sum->polled += part->polled * times;
    sum->writes += part->writes * times;
    if (!sum->command)
        sum->command = part->command;
    sum->storms |= part->storms;
    sum->storms_elsewhere |= part->storms_elsewhere;
    sum->runs_alone |= part->runs_alone;
    sum->keeps_time |= part->keeps_time;
    sum->listens |= part->listens;
    sum->delivers |= part->delivers;
    sum->meets_dependencies |= part->meets_dependencies;
    sum->reads_log |= part->reads_log;
}
