/* send: a request as written, with `repeat`, `concurrency`, `together`, `until` and `hold`. */
#include "step.h"

#include "kontrak/client/send.h"
#include "kontrak/model/response.h"

#include <stdio.h>

/* ${n}, with no allocation: a step may be repeated a million times. */
struct counter {
    char digits[24];
    struct value name, number, variables;
    struct member member;
    struct scope scope;
};

static const struct scope *count_from_one(struct counter *counter, const struct step *step, size_t index)
{
    int length = snprintf(counter->digits, sizeof counter->digits, "%zu", index + 1);

    counter->name = (struct value){.type = VALUE_STRING, .count = 1, .text = "n"};
    counter->number = (struct value){.type = VALUE_NUMBER, .count = (size_t)length, .text = counter->digits};
    counter->member = (struct member){&counter->name, &counter->number};
    counter->variables = (struct value){.type = VALUE_MAP, .count = 1, .members = &counter->member};
    counter->scope = (struct scope){.parent = &step->actor->intent->scope, .variables = &counter->variables};
    return &counter->scope;
}

/* A step that expects to be throttled wants to see it. */
static bool expects_throttling(const struct step *step)
{
    const struct value *statuses = value_at(step->given, "expect.status");
    const struct value *limited = value_at(step->context->run->contract, "rate_limit.limited");
    const struct value *declared = value_is(limited, VALUE_MAP) ? value_get(limited, "status") : limited;

    FOR_ITEMS (status, declared)
        if (value_has_text(statuses, status))
            return true;
    return value_has_text(statuses, declared) ||
           value_has_text(statuses, &(struct value){.type = VALUE_NUMBER, .count = 3, .text = "429"});
}

static struct outgoing outgoing_of(const struct step *step, const struct scope *scope)
{
    return (struct outgoing){.role = ROLE_SEND,
                             .label = step_text(step, "name"),
                             .request = step_get(step, "send"),
                             .intent = step->actor->intent,
                             .scope = scope,
                             .is_raw = expects_throttling(step),
                             .is_unbounded = step_get(step, "concurrency") != NULL};
}

/* Captures are made even from a response that fails, so that `finally` can remove what it names. */
static int examine(struct step *step, struct case_context *context, struct exchange *exchange,
                   const struct scope *scope)
{
    double stalled = tasks_stalled();
    int rc = step_expect(step, context, exchange, scope);

    rc = step_capture(step, context, exchange, scope) < 0 ? -1 : rc;
    step->stalled += tasks_stalled() - stalled;
    if (rc == 0 && step->stalled > context->run->limits.max_wait)
        return finding_unsure(&context->finding, "judging the responses took longer than limits.max_wait");
    return rc;
}

static int send_one(struct case_context *context, size_t index, void *argument)
{
    struct step *step = argument;
    struct counter counter;
    struct outgoing outgoing = outgoing_of(step, count_from_one(&counter, step, index));
    struct exchange *exchange;

    if (client_send(&exchange, context, &outgoing) < 0)
        return -1;
    int rc = step->is_decided ? 1 : examine(step, context, exchange, outgoing.scope);

    step->is_decided |= rc < 0 && step->stalled > 0;
    if (index == 0)
        recording_add(&step->stage->recording, (struct entry){.exchange = exchange});
    exchange_release(exchange);
    return rc;
}

static int send_together(struct step *step, size_t count)
{
    struct exchange **exchanges;
    size_t responded;

    if (client_afford(step->context, count) < 0)
        return -1;
    struct counter *counters = ARENA_ARRAY(step->context->arena, struct counter, count);
    struct outgoing *outgoings = ARENA_ARRAY(step->context->arena, struct outgoing, count);

    for (size_t i = 0; i < count; i++)
        outgoings[i] = outgoing_of(step, count_from_one(&counters[i], step, i));
    if (client_race(&exchanges, &responded, step->context, outgoings, count) < 0)
        return -1;
    for (size_t i = 0; i < responded; i++)
        recording_add(&step->stage->recording, (struct entry){.exchange = exchanges[i]});
    for (size_t i = 0; i < responded; i++)
        if (examine(step, step->context, exchanges[i], outgoings[exchanges[i]->place_in_race].scope) < 0)
            return -1;
    return 0;
}

/* One poll. What came before it is forgotten. */
static int poll_once(struct step *step, size_t recorded)
{
    struct finding *finding = &step->context->finding;

    for (size_t i = 0; i < finding->evidence_count; i++)
        exchange_let_go(finding->evidence[i], finding->arena);
    *finding = finding_new(step->context->arena);
    recording_truncate(&step->stage->recording, recorded);
    step->is_decided = false;
    return send_one(step->context, 0, step);
}

static int send_polling(struct step *step)
{
    struct polling polling = polling_start(step->context, value_seconds(step_get(step, "until")));
    size_t recorded = step->stage->recording.count;

    while (poll_once(step, recorded) < 0) {
        if (!polling_goes_on(&polling)) {
            polling_ran_in_full(&polling);
            return -1;
        }
    }
    polling = polling_start(step->context, value_seconds(step_get(step, "hold")));
    polling.longest_pause = 0.1;
    while (polling_goes_on(&polling)) {
        if (poll_once(step, recorded + 1) < 0) {
            step->context->finding.message = arena_printf(
                step->context->arena, "it held at first, but then %s", step->context->finding.message);
            return -1;
        }
    }
    return polling_ran_in_full(&polling);
}

int step_send(struct step *step)
{
    size_t count = step_repeat(step);

    if (count == 0)
        return finding_unsure(&step->context->finding, "repeat must be a number above 0");
    if (value_is_true(step_get(step, "together")))
        return send_together(step, count);
    if (step_get(step, "until") || step_get(step, "hold"))
        return send_polling(step);
    return fan_out(step->context, count, value_size(step_get(step, "concurrency")), send_one, step);
}
