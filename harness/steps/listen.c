/* listen: [RESPONSE...] (for built-in checks)
 * Calls the operation, for `calls` intents, while the listener gives each event's attempts these responses.
 * It fails if no event comes. It then watches for `retry.within`, or until what it `awaits`: first        an
 * event has come retry        each intent's first event has come again exhaustion   that event has had
 * `max_attempts` */
#include "kontrak/mock/inbox.h"
#include "kontrak/model/response.h"
#include "kontrak/runtime/intents.h"
#include "kontrak/runtime/operation.h"
#include "kontrak/script/source.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

enum awaited { AWAITS_FIRST, AWAITS_RETRY, AWAITS_EXHAUSTION, AWAITS_NOTHING };

struct listen_step {
    struct step step;
    struct mock_responses responses;
    size_t calls;
    enum awaited awaits;
    size_t attempts_awaited;
    double within;
};

/* The wait for one intent's deliveries. */
struct delivery_wait {
    struct mailbox *mailbox;
    double called;
};

static const struct step_key keys[] = {
    {"listen", "value", NULL}, {"calls", "count", NULL}, {"awaits", "word", NULL}, {0}};

static void parse(struct step *step, struct step_source *source)
{
    static const char *const words[] = {"first", "retry", "exhaustion", NULL};
    struct listen_step *listen = (struct listen_step *)step;
    const struct value *retry = value_at(source->contract->root, "sender.retry");
    const size_t attempts[] = {1, 2, value_size(value_get(retry, "max_attempts")), SIZE_MAX};
    const struct value *calls = step_take(source, "calls");
    struct error err = {0};

    if (mock_responses_parse(&listen->responses, source->arena, source->argument, MOCK_ANY, &err) < 0)
        step_refuse_at(source, err.place, "%s", err.cause);
    listen->calls = calls ? value_size(calls) : 1;
    listen->awaits = (enum awaited)step_take_choice(source, "awaits", words, AWAITS_NOTHING);
    listen->attempts_awaited = attempts[listen->awaits];
    listen->within = value_seconds(value_get(retry, "within"));
    source->intent->is_made = true;
}

static void add_traits(struct traits *traits, const struct step *step)
{
    const struct value *sender = value_get(traits->contract->root, "sender");
    double calls = (double)((const struct listen_step *)step)->calls;

    traits_intents(traits, step->intent, calls - 1);
    traits_calls(traits, step->intent->subject.section, calls);
    traits_act(traits, value_get(sender, "subscribe"), 1);
    traits_act(traits, value_get(sender, "unsubscribe"), 1);
    traits->listens = traits->keeps_time = true;
    /* All events then come to one address. */
    traits->runs_alone |= value_get(sender, "subscribe") != NULL;
}

static int call_for(struct delivery_wait *out, struct case_run *run, const struct listen_step *listen,
                    struct actor *actor, struct waiters *arrived)
{
    struct case_context *context = &run->context;
    const struct value *operation = actor->intent->subject.section;

    out->mailbox = mailbox_open(context->run->inbox, actor->intent, listen->responses, arrived);

    int rc = operation_call(run, context, actor, route_of_request(operation));

    mailbox_claim(out->mailbox);
    out->called = clock_monotonic();
    if (rc < 0)
        context->finding.verdict = VERDICT_INCONCLUSIVE;
    else if (!intent_get(actor->intent, "id"))
        return finding_unsure(&context->finding, "the request's response has no id at %s",
                              location_describe(context->arena, value_get(operation, "id")));
    return rc;
}

static bool is_of_first_event(const struct mailbox *mailbox, const struct move *move)
{
    return strcmp(move->ref, mailbox->deliveries.moves[0].ref) == 0;
}

static bool is_satisfied(const struct listen_step *listen, const struct mailbox *mailbox)
{
    size_t attempts = 0;

    FOR_MOVES (move, &mailbox->deliveries)
        attempts += is_of_first_event(mailbox, move);
    return attempts >= listen->attempts_awaited || mailbox->overflowed;
}

static int report_silence(struct case_context *context, const struct mailbox *mailbox, double within)
{
    const char *seen = "none";

    if (mailbox->strays)
        seen = "only events whose sender.event.resource is not the operation's id";
    else if (context->run->listener_trouble.garbled)
        seen = "only bytes that are not HTTP";
    finding_compare(&context->finding,
                    arena_printf(context->arena, "an event within %s", duration_text(context->arena, within)),
                    seen);
    return finding_fail(&context->finding, "the operation caused no event");
}

/* Each of the two waits, for the first delivery and from it on, is cut to max_wait. */
static int watch(struct case_run *run, const struct listen_step *listen, const struct delivery_wait *wait)
{
    const struct mailbox *mailbox = wait->mailbox;
    struct case_context *context = &run->context;
    double allowed = fmin(listen->within, context->run->limits.max_wait);

    while (!is_satisfied(listen, mailbox)) {
        double since = mailbox->deliveries.count ? mailbox->deliveries.moves[0].started : wait->called;

        if (!task_wait(mailbox->arrived, since + allowed - clock_monotonic())) {
            run->history.is_cut_short |= allowed < listen->within;
            break;
        }
    }
    if (case_interrupted(context) < 0)
        return -1;
    if (mailbox->overflowed)
        return finding_unsure(&context->finding, "more deliveries came than kontrak keeps");
    if (mailbox->deliveries.count > 0)
        return 0;
    if (allowed < listen->within)
        return finding_unsure(&context->finding, "no event came before limits.max_wait ended the wait");
    return report_silence(context, mailbox, listen->within);
}

static int run_listen(struct case_run *run, const struct step *step)
{
    const struct listen_step *listen = (const struct listen_step *)step;
    struct delivery_wait *waits = ARENA_ARRAY(run->context.arena, struct delivery_wait, listen->calls);
    struct waiters *arrived = ARENA_NEW(run->context.arena, struct waiters);
    struct actor *actor;

    if (intent_set_up(&actor, run, step->intent) < 0 || inbox_subscribe(&run->context) < 0)
        return -1;
    for (size_t i = 0; i < listen->calls; i++)
        if ((i > 0 && intent_make_another(&actor, run, &run->context, step->intent, false) < 0) ||
            call_for(&waits[i], run, listen, actor, arrived) < 0)
            return -1;
    for (size_t i = 0; i < listen->calls; i++)
        if (watch(run, listen, &waits[i]) < 0)
            return -1;
    for (size_t i = 0; i < listen->calls; i++)
        FOR_EVIDENCE (move, &waits[i].mailbox->deliveries)
            if (listen->awaits != AWAITS_EXHAUSTION || is_of_first_event(waits[i].mailbox, move))
                history_add(&run->history, *move);
    return 0;
}

const struct step_kind listen_kind = {.keys = keys,
                                      .size = sizeof(struct listen_step),
                                      .activity = "waiting for deliveries",
                                      .parse = parse,
                                      .traits = add_traits,
                                      .run = run_listen};
