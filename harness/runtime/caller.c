#include "kontrak/runtime/caller.h"

#include "kontrak/client/send.h"
#include "kontrak/model/event.h"
#include "kontrak/model/response.h"
#include "kontrak/runtime/events.h"
#include "kontrak/runtime/intents.h"
#include "kontrak/runtime/operation.h"
#include "kontrak/runtime/outcome.h"

/* Of copies that get the same response in a row, how many are kept as evidence. */
enum { KEPT_ALIKE = 2 };

static int aim_at_receiver(struct caller *caller)
{
    struct case_run *run = caller->run;
    size_t last = receiver_state_count(run->context.run->contract) - 1;

    if (events_lead_up(run, caller->actor, last) < 0)
        return finding_unsure(&run->context.finding, "before the last event, %s",
                              run->context.finding.message);
    caller->event = event_of(run, caller->actor, last);
    caller->delivery.webhook = caller->event->webhook;
    caller->outgoing = delivery_outgoing(&caller->delivery);
    caller->probes = caller->actor->plan->event_effects;
    return event_announce(run, caller->actor, caller->delivery.webhook, caller->event);
}

int caller_begin(struct caller *out, struct case_run *run, const struct intent_plan *plan,
                 bool is_of_receiver)
{
    *out = (struct caller){run, .probes = plan->effects};
    if (intent_set_up(&out->actor, run, plan) < 0)
        return -1;
    if (is_of_receiver)
        return aim_at_receiver(out);
    out->outgoing = operation_outgoing(out->actor);
    return 0;
}

bool caller_can_repeat(const struct caller *caller)
{
    return caller->event || value_get(caller->actor->plan->subject.section, "idempotency");
}

static void record(struct caller *caller, struct move move)
{
    caller->alike = move.exchange->status == caller->last_status ? caller->alike + 1 : 1;
    caller->last_status = move.exchange->status;
    if (caller->alike <= KEPT_ALIKE || move.is_admitted)
        history_add(&caller->run->history, move);
    else
        history_note(&caller->run->history, move);
}

int caller_send(struct reply *out, struct caller *caller, struct case_context *context,
                const struct outgoing *outgoing)
{
    const struct value *contract = context->run->contract;
    struct attempt attempt = {.actor = caller->actor, .event = caller->event};
    struct outgoing patient = *outgoing;

    attempt.reuses_key = attempt.follows_first_copy = caller->sent++ > 0;
    patient.takes_silence = patient.expects_gateway_error = patient.meets_fault = true;
    if (patient.faulted_calls)
        patient.faulted_calls_before = *patient.faulted_calls;
    if (client_send(&attempt.exchange, context, &patient) < 0)
        return -1;
    exchange_hold(attempt.exchange, caller->run->context.arena);
    exchange_release(attempt.exchange);
    *out =
        (struct reply){attempt.exchange, .is_throttled = response_is_throttled(attempt.exchange, contract)};
    if (!caller->event)
        out->is_pending = attempt_is(&attempt, OUTCOMES(OUTCOME_IN_FLIGHT), contract);

    struct move move = actor_absorb(caller->run, &attempt);

    out->is_admitted = move.is_admitted;
    if (caller->event)
        out->is_pending = !move.is_admitted && attempt.exchange->status != 0;
    caller->has_succeeded |= move.is_admitted;
    record(caller, move);
    return case_interrupted(context);
}
