#include "kontrak/runtime/listening.h"

#include "kontrak/client/send.h"
#include "kontrak/model/idempotency.h"
#include "kontrak/model/response.h"
#include "kontrak/runtime/operation.h"
#include "kontrak/runtime/outcome.h"

#include <math.h>
#include <string.h>

void listening_traits(struct traits *traits, const struct step *step, size_t calls)
{
    const struct value *sender = value_get(traits->contract->root, "sender");

    traits_intents(traits, step->intent, (double)calls - 1);
    traits_calls(traits, step->intent->subject.section, (double)calls);
    traits_act(traits, value_get(sender, "subscribe"), 1);
    traits_act(traits, value_get(sender, "unsubscribe"), 1);
    traits->listens = traits->keeps_time = true;
    traits->runs_alone |= inbox_is_shared(sender);
}

struct listening listening_open(struct case_run *run, struct actor *actor, struct mock_responses responses)
{
    return (struct listening){run, actor,
                              .mailbox = mailbox_open(run->context.run->inbox, actor->intent, responses)};
}

static int send_request(struct listening *listening)
{
    struct case_context *context = &listening->run->context;
    struct attempt attempt = {.actor = listening->actor};
    struct outgoing outgoing = operation_outgoing(listening->actor);

    outgoing.edits = listening->edits;
    outgoing.is_unwatched = listening->edits != NULL;
    outgoing.is_setup_with_key = operation_has_key(listening->actor->intent->subject.section) &&
                                 !operation_refuses_duplicates(listening->actor->intent->subject.section);
    if (client_send(&attempt.exchange, context, &outgoing) < 0)
        return -1;

    struct move move = actor_absorb(listening->run, &attempt);

    history_add(&listening->run->history, move);
    exchange_release(attempt.exchange);
    if (move.is_admitted) {
        listening->response = move.exchange;
        return 0;
    }
    if (listening->edits)
        return finding_skip(&context->finding, "the target refused the edited request");
    attempt_fail(context, &attempt, OUTCOMES(OUTCOME_SUCCESS));
    context->finding.verdict = VERDICT_INCONCLUSIVE;
    return -1;
}

int listening_call(struct listening *listening)
{
    int rc = send_request(listening);

    listening->called = clock_monotonic();
    mailbox_claim(listening->mailbox);
    return rc;
}

bool listening_wait(const struct listening *listening, double deadline)
{
    return clock_monotonic() < deadline &&
           inbox_wait(listening->mailbox->inbox, deadline - clock_monotonic());
}

static double within_of(const struct listening *listening)
{
    return value_seconds(value_at(listening->run->context.run->contract, "sender.retry.within"));
}

static int report_silence(const struct listening *listening)
{
    struct case_context *context = &listening->run->context;
    const struct intent *intent = listening->actor->intent;
    const struct mailbox *mailbox = listening->mailbox;
    const char *seen = "none";

    if (listening->edits)
        return finding_skip(&context->finding, "the edited request caused no event");
    if (mailbox->strays && !intent_get(intent, "id"))
        return finding_unsure(
            &context->finding,
            "no event has the request's ref as its resource, and the request's response has no id at %s",
            location_describe(context->arena, value_get(intent->subject.section, "id")));
    if (mailbox->strays)
        seen = "only events whose sender.event.resource is not the operation's id or ref";
    else if (mailbox->pings)
        seen = "only requests with nothing at sender.event.resource";
    else if (context->run->listener_trouble.garbled)
        seen = "only bytes that are not HTTP";
    finding_compare(&context->finding,
                    arena_printf(context->arena, "an event within %s",
                                 duration_text(context->arena, within_of(listening))),
                    seen);
    return finding_fail(&context->finding, "the operation caused no event");
}

int listening_await_event(const struct listening *listening)
{
    const struct mailbox *mailbox = listening->mailbox;
    struct case_context *context = &listening->run->context;
    double allowed = fmin(within_of(listening), context->run->limits.max_wait);

    while (mailbox->deliveries.count == 0 && !mailbox->overflowed &&
           listening_wait(listening, listening->called + allowed))
        continue;
    if (mailbox->deliveries.count > 0)
        return 0;
    if (listening_record(listening, false) < 0)
        return -1;
    if (allowed < within_of(listening))
        return finding_unsure(&context->finding, "no event came before limits.max_wait ended the wait");
    return report_silence(listening);
}

static bool is_of_first_event(const struct mailbox *mailbox, const struct move *move)
{
    return strcmp(move->ref, mailbox->deliveries.moves[0].ref) == 0;
}

static bool has_attempts(const struct mailbox *mailbox, size_t count)
{
    size_t attempts = 0;

    FOR_MOVES (move, &mailbox->deliveries)
        attempts += is_of_first_event(mailbox, move);
    return attempts >= count || mailbox->overflowed || history_find(&mailbox->deliveries, "redirected");
}

bool listening_await_attempts(const struct listening *listening, size_t count, double since)
{
    double allowed = fmin(within_of(listening), listening->run->context.run->limits.max_wait);

    while (!has_attempts(listening->mailbox, count)) {
        if (!listening_wait(listening, since + allowed)) {
            listening->run->history.is_cut_short |= allowed < within_of(listening);
            return false;
        }
    }
    return true;
}

int listening_record(const struct listening *listening, bool first_event_only)
{
    struct case_run *run = listening->run;

    FOR_EVIDENCE (move, &listening->mailbox->deliveries)
        if (!first_event_only || is_of_first_event(listening->mailbox, move))
            history_add(&run->history, *move);
    if (case_interrupted(&run->context) < 0)
        return -1;
    if (listening->mailbox->overflowed)
        return finding_unsure(&run->context.finding, "more deliveries came than kontrak keeps");
    return 0;
}
