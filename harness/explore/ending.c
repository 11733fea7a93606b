/* Reading a resource's state and its effects. */
#include "trail.h"

#include "kontrak/mock/account.h"
#include "kontrak/model/matcher.h"
#include "kontrak/model/response.h"
#include "kontrak/runtime/events.h"
#include "kontrak/runtime/gauge.h"
#include "kontrak/runtime/operation.h"

#include <math.h>

static const char no_value[] = "no state";

static const struct contract *contract_of(const struct trail *trail)
{
    return trail->run->script->traits.contract;
}

static int states_stored_as(uint64_t *out, struct trail *trail, struct case_context *context,
                            const struct value *reading)
{
    const struct topic *topic = trail->topic;
    uint64_t of_events = 0;
    struct error err = {0};
    const char *why;

    *out = 0;
    for (size_t rank = 0; rank < value_count(topic->sequence); rank++) {
        const struct value *stored = value_get(webhook_state(topic->receiver, rank), "stored");
        const struct scope *scope = &event_of(trail->run, trail->actor, rank)->webhook->scope;

        if (template_fill(&stored, trail->arena, stored, scope, &err) < 0)
            return finding_error(&context->finding, &err);
        of_events |= set_of(topic_event_state(topic, rank));
        if (matcher_test(&why, trail->arena, stored, reading, SUBJECT_TEXT) != MATCH_NO)
            *out |= set_of(topic_event_state(topic, rank));
    }
    /* The contract does not say how the receiver stores any other state. */
    if (*out == 0)
        *out = ~of_events;
    return 0;
}

static int probe_state(struct end_state *ending, struct trail *trail, struct case_context *context)
{
    struct probes probes = probes_of_state(trail->arena, contract_of(trail));
    struct gauge gauge = gauge_of(trail->run, context, trail->actor, probes.items);

    if (!gauge_can_be_read(&gauge))
        return 0;
    if (gauge_read(&gauge) < 0)
        return -1;
    ending->exchange = gauge.reading.exchange;
    ending->state = value_is_scalar(gauge.value) ? gauge.value->text : no_value;
    return states_stored_as(&ending->states, trail, context, gauge.value);
}

/* A receiver's resource may begin in the first state of its sequence, and a read that lags shows nothing. */
static int read_initial(struct trail *trail, struct case_context *context)
{
    struct end_state start = {0};
    uint64_t first = set_of(topic_event_state(trail->topic, 0));

    if (value_get(trail->topic->receiver, "state") && probe_state(&start, trail, context) < 0)
        return -1;
    if (start.state && start.state != no_value)
        trail->initial = start.states & (set_of(trail->topic->model.state_count) - 1);
    else
        trail->initial |= first;
    return 0;
}

static bool begins_at_zero(const struct trail *trail, const struct probe *probe)
{
    static const char *const of_request[] = {"ref", "key", "id"};

    if (probe->is_exact)
        return true;
    if (probe->is_of_receiver)
        return action_mentions(probe->request, "event_id", contract_of(trail));
    for (size_t i = 0; i < COUNT_OF(of_request); i++)
        if (action_mentions(probe->request, of_request[i], contract_of(trail)))
            return true;
    return false;
}

static struct stand_in *route_of_probe(const struct trail *trail, const struct probe *probe)
{
    return stand_in_named(trail->run->context.run->dependencies, probe->dependency);
}

/* Histories run side by side, so a counter that they share tells nothing. */
static bool is_counter(const struct trail *trail, const struct probe *probe)
{
    return probe->is_shared || (probe->dependency && route_of_probe(trail, probe)->is_anonymous);
}

static void add_count(struct trail *trail, struct count count)
{
    ARENA_PUSH(trail->arena, trail->ending.counts, trail->ending.count_count, count);
}

static bool is_first_of_its_kind(const struct trail *trail, const struct entry *entry)
{
    for (size_t i = 0; trail->entries[i] != entry; i++)
        if (trail->entries[i]->kind == entry->kind &&
            (entry->kind != MOVE_ACTION || trail->entries[i]->which == entry->which))
            return false;
    return true;
}

static struct probes probes_of_entry(const struct trail *trail, const struct entry *entry)
{
    const struct topic *topic = trail->topic;

    if (entry->kind == MOVE_REQUEST)
        return trail->actor->plan->effects;
    if (entry->kind == MOVE_EVENT)
        return trail->actor->plan->event_effects;
    if (entry->kind != MOVE_ACTION)
        return (struct probes){0};
    return probes_of_action(trail->arena, contract_of(trail), topic->operation,
                            topic->actions->members[entry->which].value);
}

int ending_prepare(struct trail *trail, struct case_context *context, const struct entry *entry)
{
    const struct intent_plan *plan = trail->actor->plan;
    bool is_first = is_first_of_its_kind(trail, entry), is_event = entry->kind == MOVE_EVENT;
    bool has_baselines =
        is_event ? plan->counts_event_effects : entry->kind == MOVE_REQUEST && plan->counts_effects;
    struct probes probes = probes_of_entry(trail, entry);

    if (is_event && is_first && trail->topic->follows_sequence && read_initial(trail, context) < 0)
        return -1;
    FOR_PROBES (probe, probes) {
        bool is_at_zero = begins_at_zero(trail, probe);
        bool goes_by_event = is_event && action_mentions(probe->request, "event_id", contract_of(trail));

        trail->lacks_probe |= is_counter(trail, probe);
        if (is_counter(trail, probe) || !(is_first || goes_by_event))
            continue;
        if (!is_at_zero && !has_baselines && entry->kind == MOVE_REQUEST && trail->lacks_baseline)
            continue;
        if (!is_at_zero && !has_baselines &&
            gauges_take_baselines(trail->run, context, trail->actor, (struct probes){probe, 1}) < 0)
            return -1;
        add_count(trail,
                  (struct count){entry->kind, entry->which, goes_by_event ? entry : NULL, .probe = probe});
    }
    return 0;
}

static bool was_deleted(const struct trail *trail)
{
    FOR_RECORDS (each, trail)
        if (entry_deletes(each->entry) && each->result != RESULT_REFUSED)
            return true;
    return false;
}

static int read_resource(struct end_state *ending, struct trail *trail)
{
    const struct value *operation = trail->topic->operation;
    struct case_context *context = &trail->run->context;
    struct move move;

    if (operation_try(&move, trail->run, context, trail->actor, route_of_read(operation)) < 0)
        return -1;
    exchange_hold(move.exchange, trail->arena);
    ending->exchange = move.exchange;
    ending->version = move.version;
    if (move.exchange->status == 404 || move.exchange->status == 410) {
        ending->state = "gone";
        ending->states = was_deleted(trail) ? UINT64_MAX : 0;
        return 0;
    }
    if (!move.is_admitted)
        return finding_unsure(&context->finding, "the last read got %s",
                              response_describe(trail->arena, move.exchange, context->run->contract));
    if (!value_get(operation, "lifecycle"))
        return 0;
    if (!value_is_scalar(move.state))
        return action_found_nothing(context, move.exchange, "state", value_get(operation, "state"));
    ending->state = move.state->text;
    ending->states = set_of(topic_state(trail->topic, move.state));
    return 0;
}

static int read_state(struct trail *trail)
{
    const struct topic *topic = trail->topic;
    struct end_state *ending = &trail->ending;
    bool has_lifecycle = value_get(topic->operation, "lifecycle") != NULL;

    *ending = (struct end_state){UINT64_MAX, .counts = ending->counts, .count_count = ending->count_count};
    if (topic->operation && !intent_get(trail->actor->intent, "id"))
        return 0;
    if (value_get(topic->operation, "read") && (has_lifecycle || value_get(topic->operation, "update")) &&
        read_resource(ending, trail) < 0)
        return -1;
    if (ending->state || !value_get(topic->receiver, "state") || !trail->actor->latest_event ||
        !(has_lifecycle || topic->follows_sequence))
        return 0;
    return probe_state(ending, trail, &trail->run->context);
}

/* Until a call has been told by its ${ref} or ${id}, none of them may hold either. */
static int require_matched_calls(struct trail *trail, const struct gauge *gauge)
{
    struct stand_in *route = route_of_probe(trail, gauge->probe);

    route->was_matched |= gauge->count > 0;
    if (route->was_matched || accounts_effects(trail->run->context.run->dependencies, route) == 0)
        return 0;
    return finding_unsure(&trail->run->context.finding, "the calls to %s hold no ${ref} or known ${id}",
                          route->name);
}

int ending_read(struct trail *trail)
{
    if (read_state(trail) < 0)
        return -1;
    for (size_t i = 0; i < trail->ending.count_count; i++) {
        struct count *count = &trail->ending.counts[i];
        struct gauge gauge = gauge_of(trail->run, &trail->run->context, trail->actor, count->probe);

        if (count->event)
            gauge.scope = &count->event->delivery.webhook->scope;
        if (!gauge_can_be_read(&gauge))
            continue;
        if (gauge_read(&gauge) < 0 || (count->probe->dependency && require_matched_calls(trail, &gauge) < 0))
            return -1;
        if (!count->probe->dependency)
            exchange_let_go(count->exchange, trail->arena);
        count->is_read = true;
        count->exchange = gauge.reading.exchange;
        count->value = gauge.count;
        count->highest = fmax(count->highest, gauge.count);
    }
    return 0;
}
