#include "kontrak/runtime/actor.h"

#include "kontrak/mock/account.h"
#include "kontrak/mock/inbox.h"
#include "kontrak/model/event.h"
#include "kontrak/model/lifecycle.h"
#include "kontrak/model/response.h"
#include "kontrak/runtime/counter.h"
#include "kontrak/runtime/outcome.h"

struct timing {
    const struct value *operation;
    double shortest;
};

struct actor *actor_blank(struct case_run *run, const struct intent_plan *plan)
{
    struct arena *arena = run->context.arena;
    struct actor *actor = ARENA_NEW(arena, struct actor);
    struct intent *intent = intent_new(arena, run->context.run, plan->subject, plan->as);

    *actor = (struct actor){plan, intent, intent, .began = clock_monotonic()};
    actor->last_acted = actor->began;
    if (run->leftovers)
        intent->leftovers = run->leftovers;
    if (run->context.run->dependencies) {
        actor->account = account_open(run->context.run->dependencies, arena);
        actor->account->takes_anonymous_calls = run->plan->traits.meets_dependencies;
    }
    if (plan->key_length > 0 || !intent_get(intent, "key"))
        intent_set(intent, "key", intent_fresh_key(intent, plan->key_length));
    if (run->context.run->callback_url && run->plan->traits.listens)
        intent_set(intent, "callback_url", value_string(arena, inbox_address(run->context.run, intent)));
    return actor;
}

void actor_mark_calls(const struct actor *actor)
{
    static const char *const names[] = {"ref", "id", "resource_id", "event_id"};

    for (size_t i = 0; i < COUNT_OF(names) && actor->account; i++) {
        account_mark(actor->account, intent_get(actor->intent, names[i]));
        if (actor->latest_event)
            account_mark(actor->account,
                         scope_get(actor->intent->arena, &actor->latest_event->scope, names[i]));
    }
}

/* A read that lags does not take it back. */
static void learn_version(struct actor *actor, const struct value *version)
{
    const struct value *latest = intent_get(actor->intent, "version");

    if (!version || (latest && version_compare(latest, version) != VERSION_ROSE))
        return;
    actor->previous_version = latest;
    intent_set(actor->intent, "version", version);
}

static const struct value *kept(struct arena *arena, const struct value *known, const struct value *seen)
{
    if (!seen)
        return NULL;
    return known && value_equal(known, seen) ? known : value_copy(arena, seen);
}

static void learn_resource(struct actor *actor, const struct move *move)
{
    struct intent *intent = actor->intent;

    actor->state = kept(intent->arena, actor->state, move->state);
    actor->version = kept(intent->arena, actor->version, move->version);
    learn_version(actor, move->version);
    FOR_MEMBERS (capture, value_get(intent->subject.section, "capture"))
        intent_set(intent, capture->key->text, response_read(move->exchange, capture->value));
}

static struct timing *timing_of(const struct case_run *run, const struct value *operation)
{
    for (size_t i = 0; i < run->common->timing_count; i++)
        if (run->common->timings[i].operation == operation)
            return &run->common->timings[i];
    return NULL;
}

double operation_usual_time(const struct case_run *run, const struct value *operation)
{
    return timing_of(run, operation) ? timing_of(run, operation)->shortest : 0;
}

static void note_time(struct case_run *run, const struct value *operation, const struct exchange *exchange)
{
    struct timing *known = timing_of(run, operation),
                  timing = {operation, exchange->finished - exchange->sent};

    if (!known)
        ARENA_PUSH(run->context.run->arena, run->common->timings, run->common->timing_count, timing);
    else if (timing.shortest < known->shortest)
        *known = timing;
}

static const struct value *name_of_resource(struct arena *arena, const struct move *move)
{
    const char *location = message_header(arena, &move->exchange->response, "Location");

    if (move->id)
        return value_copy(arena, move->id);
    return location ? value_string(arena, location) : NULL;
}

static void learn_from_request(struct case_run *run, const struct attempt *attempt, const struct move *move)
{
    struct actor *actor = attempt->actor;
    bool is_refused = move->exchange->status >= 400;

    if (!actor->has_succeeded) {
        actor->has_succeeded = true;
        actor->resources = 1;
        counters_earn(run, actor, actor->plan->effects, 1);
    }
    if (!attempt->reuses_key)
        note_time(run, actor->intent->subject.section, move->exchange);
    if (!is_refused && !actor->has_resource) {
        actor->has_resource = true;
        actor->first_name = name_of_resource(actor->intent->arena, move);
        intent_set(actor->intent, "id", move->id);
        learn_resource(actor, move);
    } else if (!is_refused && !attempt->reuses_key && actor->first_name) {
        const struct value *name = name_of_resource(actor->intent->arena, move);

        if (name && !value_equal(name, actor->first_name)) {
            actor->resources++;
            counters_earn(run, actor, actor->plan->effects, 1);
        }
    }
}

/* A probe that goes by ${id} is blind to what these requests may have made. */
static void note_unseen(const struct attempt *attempt, bool is_admitted, const struct value *contract)
{
    struct actor *actor = attempt->actor;
    struct exchange *exchange = attempt->exchange;
    const struct value *marker = value_at(actor->intent->subject.section, "idempotency.marker");

    if (exchange->status == 0)
        actor->is_unanswered = true;
    else if (attempt_is(attempt, OUTCOMES(OUTCOME_IN_FLIGHT), contract) ||
             (is_admitted && response_read(exchange, marker)))
        actor->is_unanswered = false;
    else if (!is_admitted || exchange->status >= 400)
        actor->was_refused = true;
}

static void learn_from_operation(struct case_run *run, const struct attempt *attempt, struct move *move)
{
    struct actor *actor = attempt->actor;
    const struct value *section = actor->intent->subject.section, *id = intent_get(actor->intent, "id");
    struct exchange *exchange = move->exchange;

    /* What a refused duplicate has in those places is the error's. */
    if (exchange->status >= 400 && exchange->role == ROLE_REQUEST) {
        learn_from_request(run, attempt, move);
        return;
    }
    move->id = response_read(exchange, value_get(section, "id"));
    move->version = response_read(exchange, value_get(section, "version"));
    if (value_get(section, "lifecycle") || value_get(section, "rollback"))
        move->state = response_read(exchange, value_get(section, "state"));

    if (exchange->role == ROLE_REQUEST) {
        learn_from_request(run, attempt, move);
    } else if (exchange->role == ROLE_READ) {
        learn_resource(actor, move);
    } else if (!move->id || value_has_text(id, move->id)) {
        /* An action may respond with a resource of its own, such as a refund. */
        learn_version(actor, move->version);
    }
}

static void learn_from_delivery(struct case_run *run, const struct attempt *attempt, bool is_accepted)
{
    struct actor *actor = attempt->actor;
    size_t count = receiver_state_count(run->context.run->contract);

    if (!attempt->event || !is_accepted)
        return;
    actor->accepted_events += attempt->event->is_unacknowledged;
    attempt->event->is_unacknowledged = false;
    if (attempt->event->webhook->rank + 1 == count && !actor->is_last_event_accepted) {
        actor->is_last_event_accepted = true;
        counters_earn(run, actor, actor->plan->event_effects, 1);
    }
}

static void hold_latest(struct exchange **held, struct exchange *exchange, struct arena *arena)
{
    exchange_hold(exchange, arena);
    exchange_let_go(*held, arena);
    *held = exchange;
}

struct move actor_absorb(struct case_run *run, const struct attempt *attempt)
{
    const struct value *contract = run->context.run->contract;
    struct actor *actor = attempt->actor;
    struct exchange *exchange = attempt->exchange;
    struct move move = {.exchange = exchange, .ref = actor->intent->ref};

    actor->last_acted = exchange->finished;
    if (response_is_throttled(exchange, contract) &&
        (!run->last_throttled || run->last_throttled->id < exchange->id))
        hold_latest(&run->last_throttled, exchange, run->context.arena);
    /* A request as written is not looked into, but by its step's own expectations. */
    if (exchange->role == ROLE_SEND) {
        move.is_admitted = exchange->status / 100 == 2;
        actor_mark_calls(actor);
        return move;
    }
    move.is_admitted = actor->was_last_admitted = attempt_is_admitted(attempt, contract);
    hold_latest(&actor->last, exchange, run->context.arena);
    if (exchange->role == ROLE_REQUEST && !actor->has_sent) {
        actor->has_sent = true;
        actor->first_sent = exchange->started;
    }
    if (exchange->role == ROLE_REQUEST)
        note_unseen(attempt, move.is_admitted, contract);
    if (!move.is_admitted)
        actor->failure_status = exchange->status;
    if (exchange->role == ROLE_WEBHOOK)
        learn_from_delivery(run, attempt, move.is_admitted);
    else if (move.is_admitted)
        learn_from_operation(run, attempt, &move);
    actor_mark_calls(actor);
    /* A move outlives the tree of a large response. */
    if (exchange->tree_arena) {
        move.id = kept(exchange->arena, NULL, move.id);
        move.state = kept(exchange->arena, NULL, move.state);
        move.version = kept(exchange->arena, NULL, move.version);
    }
    return move;
}

const struct scope *actor_probe_scope(const struct actor *actor, const struct probe *probe)
{
    if (probe->is_of_receiver && actor->latest_event)
        return &actor->latest_event->scope;
    return &actor->owner->scope;
}

const struct scope *scope_with(struct arena *arena, const struct scope *parent, const struct value *variables)
{
    struct scope *scope = ARENA_NEW(arena, struct scope);

    *scope = (struct scope){.parent = parent, .variables = variables};
    return scope;
}

/* In a user's step, a variable of the contract wins over the intent's name. */
static const struct value *overriding_variables(const struct case_run *run, const struct actor *actor)
{
    static const char *const names[] = {"ref", "key", "id"};
    struct value *variables = value_map(run->context.arena);

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const struct value *given = value_get(actor->intent->tenant_scope.variables, names[i]);

        if (!given)
            given = value_get(run->context.run->variables->variables, names[i]);
        if (given)
            value_set(run->context.arena, variables, names[i], given);
    }
    return variables;
}

const struct scope *actor_step_scope(struct case_run *run, const struct actor *actor,
                                     const struct scope *inner)
{
    struct arena *arena = run->context.arena;

    if (!run->script->is_built_in && actor)
        inner = scope_with(arena, inner, overriding_variables(run, actor));
    return scope_with(arena, scope_with(arena, inner, run->plan->constants), run->captures->variables);
}
