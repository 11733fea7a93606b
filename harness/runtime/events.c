#include "kontrak/runtime/events.h"

#include "kontrak/client/target_clock.h"
#include "kontrak/mock/provider.h"
#include "kontrak/model/event.h"
#include "kontrak/model/response.h"
#include "kontrak/runtime/counter.h"
#include "kontrak/runtime/gauge.h"
#include "kontrak/runtime/operation.h"
#include "kontrak/runtime/outcome.h"

enum { SECONDS_APART = 2 };

static const struct value *receiver_of(const struct case_run *run)
{
    return value_get(run->context.run->contract, "receiver");
}

static size_t state_count(const struct case_run *run)
{
    return receiver_state_count(run->context.run->contract);
}

int events_make_resource(struct case_run *run, struct actor *actor)
{
    struct intent *intent = actor->intent;
    const struct value *operation = intent->subject.section;
    struct finding *finding = &run->context.finding;

    if (operation == receiver_of(run)) {
        if (!intent_get(intent, "resource_id"))
            intent_set(intent, "resource_id", intent_get(intent, "ref"));
        return 0;
    }
    if (!actor->has_succeeded && operation_call(run, &run->context, actor, route_of_request(operation)) < 0)
        return finding_unsure(finding, "receiver.operation made no resource: %s", finding->message);
    if (!intent_get(intent, "id"))
        return finding_unsure(finding, "the request's response has no id at %s",
                              location_describe(finding->arena, value_get(operation, "id")));
    intent_set(intent, "resource_id", intent_get(intent, "id"));
    return 0;
}

static void make_events(struct case_run *run, struct actor *actor, double seconds_apart)
{
    size_t count = state_count(run);
    /* There is room after the last for a late event that is still in the past. */
    double first_time = receiver_clock_now(run->context.run) - SECONDS_APART * (double)(count + 1);

    if (actor->events)
        return;
    actor->events = ARENA_ARRAY(run->context.arena, struct webhook_event, count);
    for (size_t i = 0; i < count; i++)
        actor->events[i].webhook = webhook_new(actor->intent, receiver_of(run), i, (long long)i + 1,
                                               first_time + seconds_apart * (double)i);
}

void events_share_one_time(struct case_run *run, struct actor *actor)
{
    make_events(run, actor, 0);
}

struct webhook_event *event_of(struct case_run *run, struct actor *actor, size_t rank)
{
    make_events(run, actor, SECONDS_APART);
    return &actor->events[rank];
}

struct webhook_event *event_after_last(struct case_run *run, struct actor *actor, size_t rank)
{
    size_t count = state_count(run);
    double occurred = event_of(run, actor, count - 1)->webhook->occurred + SECONDS_APART;
    struct webhook_event *event = ARENA_NEW(run->context.arena, struct webhook_event);

    event->webhook = webhook_new(actor->intent, receiver_of(run), rank, (long long)count + 1, occurred);
    return event;
}

static bool is_about_another_resource(struct arena *arena, const struct webhook *before,
                                      const struct webhook *webhook)
{
    return !before || !value_has_text(scope_get(arena, &before->scope, "resource_id"),
                                      scope_get(arena, &webhook->scope, "resource_id"));
}

int event_announce(struct case_run *run, struct actor *actor, const struct webhook *webhook,
                   struct webhook_event *event)
{
    bool is_new = is_about_another_resource(run->context.arena, actor->latest_event, webhook);

    actor->latest_event = webhook;
    actor_mark_calls(actor);
    if (is_new && actor->plan->counts_event_effects &&
        gauges_take_baselines(run, &run->context, actor, actor->plan->event_effects) < 0)
        return -1;
    if (!event)
        return 0;
    provider_vouch(run->context.run, webhook);
    event->is_unacknowledged |= !event->as_sent;
    event->as_sent = webhook;
    return 0;
}

int event_deliver(struct case_run *run, struct actor *actor, size_t rank)
{
    struct attempt attempt = {.actor = actor, .event = event_of(run, actor, rank)};
    struct delivery delivery = {.webhook = attempt.event->webhook};
    struct outgoing outgoing = delivery_outgoing(&delivery);

    if (event_announce(run, actor, delivery.webhook, attempt.event) < 0 ||
        delivery_send(&attempt.exchange, &run->context, &outgoing) < 0)
        return -1;

    struct move move = actor_absorb(run, &attempt);

    history_add(&run->history, move);
    exchange_release(attempt.exchange);
    return move.is_admitted ? 0 : attempt_fail(&run->context, &attempt, OUTCOMES(OUTCOME_SUCCESS));
}

/* An earlier event need have no effect, so this only waits. */
static int await_earlier(struct case_run *run, struct actor *actor, size_t count)
{
    struct probes state = probes_in_state(run->context.arena, run->script->traits.contract, count - 1);

    FOR_PROBES (probe, state.count > 0 ? state : actor->plan->event_effects) {
        struct gauge gauge = gauge_of(run, &run->context, actor, probe);
        bool counts_one = state.count > 0 || template_mentions(probe->request, "event_id");
        struct goal goal = goal_at_least(counts_one ? 1 : (double)count);

        if (gauge_await(&gauge, &goal) < 0)
            return -1;
    }
    return 0;
}

int events_require_room(struct case_run *run, struct actor *actor)
{
    struct probes last =
        probes_in_state(run->context.arena, run->script->traits.contract, state_count(run) - 1);

    FOR_PROBES (probe, last) {
        struct gauge gauge = gauge_of(run, &run->context, actor, probe);

        gauge.scope = &event_of(run, actor, state_count(run) - 1)->webhook->scope;
        if (gauge_read(&gauge) < 0)
            return -1;
        if (gauge.count == 0)
            continue;
        finding_cite(&run->context.finding, gauge.reading.exchange);
        return finding_unsure(&run->context.finding,
                              "the state probe shows the last state before that event was delivered, so it "
                              "cannot show what the event did; add receiver.effects");
    }
    return 0;
}

/* Another intent may be counting, and must not take these for its own. */
static int earn_earlier(struct case_run *run, struct actor *actor)
{
    FOR_PROBES (probe, actor->plan->event_effects) {
        struct gauge gauge = gauge_of(run, &run->context, actor, probe);

        if (!probe->is_shared || !actor->plan->counts_event_effects)
            continue;
        if (case_sleep(&run->context, run->context.run->limits.quiet) < 0 || gauge_read(&gauge) < 0)
            return -1;
        counters_earn(run, actor, (struct probes){probe, 1}, gauge.count);
    }
    return 0;
}

int events_lead_up(struct case_run *run, struct actor *actor, size_t rank)
{
    if (events_make_resource(run, actor) < 0)
        return -1;
    if (rank == 0)
        return 0;
    for (size_t earlier = 0; earlier < rank; earlier++)
        if (event_deliver(run, actor, earlier) < 0)
            return -1;
    if (await_earlier(run, actor, rank) < 0 || earn_earlier(run, actor) < 0)
        return -1;
    /* The next delivery then takes the baselines anew. */
    actor->latest_event = NULL;
    return 0;
}
