#include "kontrak/runtime/early_read.h"

#include "kontrak/client/noise.h"
#include "kontrak/client/send.h"
#include "kontrak/model/lifecycle.h"
#include "kontrak/model/response.h"
#include "kontrak/runtime/operation.h"
#include "kontrak/runtime/state_poll.h"

#include <math.h>
#include <string.h>

/* A read that leaves later than this after its event has given the target time to commit. */
static const double longest_delay = 0.5;

struct early_read {
    const struct exchange *arrival;
    struct exchange *response;
};

struct reader {
    const struct listening *listening;
    struct case_context *context;
    const struct value *operation;
    struct early_read *reads;
    size_t count;
};

static struct exchange *response_for(const struct reader *reader, const struct move *event)
{
    for (size_t i = 0; i < reader->count; i++)
        if (reader->reads[i].arrival == event->exchange)
            return reader->reads[i].response;
    return NULL;
}

/* The event may come before the operation's response, and then it alone tells the id. */
static const struct value *id_told_by(const struct reader *reader, const struct move *event)
{
    const struct intent *intent = reader->listening->actor->intent;
    const struct value *resource =
        arrival_read(event->exchange, value_at(reader->context->run->contract, "sender.event.resource"));

    if (intent_get(intent, "id") || !value_is_scalar(resource) || strstr(resource->text, intent->ref))
        return intent_get(intent, "id");
    return resource;
}

static bool needs_response(const struct reader *reader, const struct value *id)
{
    const struct value *read = value_get(reader->operation, "read");

    FOR_MEMBERS (capture, value_get(reader->operation, "capture"))
        if (template_mentions(read, capture->key->text))
            return true;
    return !id && template_mentions(read, "id");
}

static int send_read(struct exchange **out, const struct reader *reader, const struct value *id)
{
    const struct intent *intent = reader->listening->actor->intent;
    struct arena *arena = reader->context->arena;
    struct value *variables = value_map(arena);
    struct scope scope = {.parent = &intent->scope, .variables = variables};
    struct outgoing outgoing = {.role = ROLE_READ,
                                .request = value_get(reader->operation, "read"),
                                .intent = intent,
                                .scope = &scope,
                                .is_unbounded = true};

    if (id)
        value_set(arena, variables, "id", id);
    if (client_send(out, reader->context, &outgoing) < 0)
        return -1;
    history_add(&reader->listening->run->history, (struct move){.exchange = *out, .ref = intent->ref});
    exchange_release(*out);
    return 0;
}

static const struct move *next_unread(const struct reader *reader)
{
    FOR_EVIDENCE (event, &reader->listening->mailbox->deliveries)
        if (!response_for(reader, event))
            return event;
    return NULL;
}

/* Until the resource has got as far as it does by itself. */
static double end_of_watch(const struct reader *reader)
{
    const struct listening *listening = reader->listening;
    const struct history *deliveries = &listening->mailbox->deliveries;
    const struct limits *limits = &reader->context->run->limits;

    FOR_EVIDENCE (event, deliveries)
        if (event->state && lifecycle_is_final(reader->operation, event->state))
            return 0;
    return fmax(deliveries->moves[0].started, listening->called) +
           fmin(resource_own_time(listening->actor) + limits->quiet, limits->max_wait);
}

static int read_for(struct reader *reader, struct move event)
{
    const struct listening *listening = reader->listening;
    struct early_read read = {.arrival = event.exchange};

    while (listening->mailbox->awaits_id && needs_response(reader, id_told_by(reader, &event)))
        if (!listening_wait(listening, event.started + longest_delay))
            return finding_unsure(&reader->context->finding,
                                  "an event came before the response that read takes its values from");
    if (send_read(&read.response, reader, id_told_by(reader, &event)) < 0)
        return -1;
    ARENA_PUSH(reader->context->arena, reader->reads, reader->count, read);
    inbox_release(listening->mailbox->inbox, event.exchange);
    return 0;
}

static int read_as_events_come(struct reader *reader)
{
    const struct listening *listening = reader->listening;

    while (case_interrupted(reader->context) == 0) {
        const struct move *event = next_unread(reader);

        if (event) {
            if (read_for(reader, *event) < 0)
                return -1;
        } else if (listening->mailbox->awaits_id) {
            listening_wait(listening, INFINITY);
        } else if (!listening->response || listening_await_event(listening) < 0) {
            return -1;
        } else if (!next_unread(reader) && !listening_wait(listening, end_of_watch(reader))) {
            return listening_record(listening, false);
        }
    }
    return -1;
}

/* A read that never works says nothing about the commit. */
static int judge_miss(const struct reader *reader, struct exchange *arrival, struct exchange *miss)
{
    struct case_context *context = reader->context;
    struct polling polling = polling_start(context, context->run->limits.settle);
    struct move again;

    do {
        if (operation_try(&again, reader->listening->run, context, reader->listening->actor,
                          route_of_read(reader->operation)) < 0)
            return -1;
    } while (!again.is_admitted && polling_goes_on(&polling));
    finding_cite(&context->finding, arrival);
    finding_cite(&context->finding, miss);
    if (!again.is_admitted)
        return finding_unsure(&context->finding, "read did not succeed, even long after the event");
    finding_compare(&context->finding, "the resource",
                    response_describe(context->arena, miss, context->run->contract));
    return finding_fail(&context->finding, "read did not find the resource when its event arrived");
}

static int judge_read(const struct reader *reader, const struct move *event, struct exchange *response)
{
    const struct value *operation = reader->operation;
    const struct value *state = response_read(response, value_get(operation, "state")),
                       *version = response_read(response, value_get(operation, "version"));
    struct finding *finding = &reader->context->finding;
    bool has_versions = event->version && version;
    bool has_states = event->state && state && lifecycle_declares(operation, event->state) &&
                      lifecycle_declares(operation, state);

    if ((has_versions && version_compare(event->version, version) == VERSION_FELL) ||
        (has_states && !lifecycle_leads_to(operation, event->state, state))) {
        finding_cite(finding, event->exchange);
        finding_cite(finding, response);
        finding_compare(finding, resource_describe(finding->arena, event->state, event->version),
                        resource_describe(finding->arena, state, version));
        return finding_fail(finding, "read was behind an event when that arrived");
    }
    if (event->state && !has_versions && !has_states && !value_has_text(state, event->state))
        return finding_unsure(
            finding,
            "read does not show the event's state, and no lifecycle or version tells which is later");
    return 0;
}

int early_reads_play(const struct listening *listening)
{
    struct reader reader = {listening, &listening->run->context,
                            .operation = listening->actor->intent->subject.section};
    struct finding *finding = &reader.context->finding;
    bool was_late = false;

    if (read_as_events_come(&reader) < 0)
        return -1;
    FOR_EVIDENCE (event, &listening->mailbox->deliveries) {
        struct exchange *response = response_for(&reader, event);

        if (!response)
            continue;
        if (noise_may_be_cap(reader.context->run, response)) {
            finding_cite(finding, response);
            finding->is_worth_another_try = true;
            return finding_unsure(finding, "read was turned away when the event arrived");
        }
        if (response->status / 100 != 2)
            return judge_miss(&reader, event->exchange, response);
        if (judge_read(&reader, event, response) < 0)
            return -1;
        was_late |= response->sent - event->started > longest_delay;
    }
    if (!was_late)
        return 0;
    finding->is_worth_another_try = true;
    return finding_unsure(finding, "kontrak could not send read as soon as an event arrived");
}
