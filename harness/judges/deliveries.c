/* deliveries: what a sender sent, by one of the rules in the table below. */
#include "judges.h"

#include "kontrak/base/clock.h"
#include "kontrak/data/json.h"
#include "kontrak/data/number.h"
#include "kontrak/model/lifecycle.h"
#include "kontrak/model/response.h"
#include "kontrak/sign/signature.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define FOR_ATTEMPTS(each, input)                                                                            \
    FOR_EVIDENCE (each, (input)->history)                                                                    \
        if ((each)->exchange->attempt > 0)

static const struct value *sender_key(const struct judge_input *input, const char *keys)
{
    return value_at(value_get(input->contract, "sender"), keys);
}

static const char *show(const struct judge_input *input, const struct value *value)
{
    return json_describe(input->finding->arena, value);
}

static void cite(struct judge_input *input, const struct move *move, const char *expected, const char *actual)
{
    finding_cite(input->finding, move->exchange);
    finding_compare(input->finding, expected, actual);
}

static const struct move *second_attempt(const struct judge_input *input, const char *event)
{
    FOR_ATTEMPTS (move, input)
        if (move->exchange->attempt > 1 && (!event || strcmp(move->ref, event) == 0))
            return move;
    return NULL;
}

static int check_timestamp(struct judge_input *input, const struct move *move, const char *timestamp)
{
    struct arena *arena = input->finding->arena;
    double tolerance = value_seconds(sender_key(input, "tolerance")), signed_at = strtod(timestamp, NULL);

    if ((number_is_valid(bytes_of(timestamp)) || clock_parse_rfc3339(&signed_at, timestamp)) &&
        fabs(move->exchange->finished_unix - signed_at) <= tolerance + 1)
        return 0;
    cite(input, move,
         arena_printf(arena, "%.0f, give or take %s", move->exchange->finished_unix,
                      duration_text(arena, tolerance)),
         timestamp);
    return finding_fail(input->finding, "the signed timestamp of attempt %zu is outside the tolerance",
                        move->exchange->attempt);
}

static int rule_signature(struct judge_input *input)
{
    struct arena *arena = input->finding->arena;

    FOR_ATTEMPTS (move, input) {
        struct exchange *arrival = move->exchange;
        struct signing arrived = {.event_id = value_text(move->id),
                                  .method = arrival->method,
                                  .url = arrival->url,
                                  .body = arrival->request.body,
                                  .fields = exchange_fields(arrival)};
        struct value *headers = value_map(arena);

        for (size_t i = 0; i < arrival->request.header_count; i++)
            value_set(arena, headers, arrival->request.headers[i].name,
                      value_string(arena, arrival->request.headers[i].value));
        struct verification result = signature_verify(arena, input->sender_signature, &arrived, headers);

        if (result.problem) {
            cite(input, move, "a signature that verifies", result.problem);
            return finding_fail(input->finding, "attempt %zu of an event does not verify", arrival->attempt);
        }
        if (result.timestamp && check_timestamp(input, move, result.timestamp) < 0)
            return -1;
    }
    return 0;
}

static int rule_envelope(struct judge_input *input)
{
    const struct value *fields = sender_key(input, "event");

    FOR_ATTEMPTS (move, input) {
        FOR_MEMBERS (field, fields) {
            const struct value *found = arrival_read(move->exchange, field->value);

            if (found && !value_is_text(found, ""))
                continue;
            cite(input, move, location_describe(input->finding->arena, field->value), "nothing");
            return finding_fail(input->finding, "an event has no %s", field->key->text);
        }
        FOR_ATTEMPTS (other, input) {
            if (other >= move || strcmp(other->ref, move->ref) == 0 || !value_equal(other->id, move->id))
                continue;
            finding_cite(input->finding, other->exchange);
            cite(input, move, "an id of its own", show(input, move->id));
            return finding_fail(input->finding, "two different events have the same id");
        }
    }
    return 0;
}

static int rule_retries(struct judge_input *input)
{
    FOR_ATTEMPTS (first, input) {
        /* Only the first event of a call was waited for. */
        if ((first > input->history->moves && first[-1].exchange->role == ROLE_ARRIVAL) ||
            second_attempt(input, first->ref))
            continue;
        if (input->history->is_cut_short)
            return finding_unsure(input->finding, "no retry came before limits.max_wait ended the wait");
        cite(input, first, "a second attempt", "none within sender.retry.within");
        return finding_fail(input->finding, "the event did not come again after %s",
                            first->exchange->status ? "a 500" : "a dropped connection");
    }
    return 0;
}

static int rule_stable_id(struct judge_input *input)
{
    if (!second_attempt(input, NULL))
        return input->history->is_cut_short
                   ? finding_unsure(input->finding, "no retry came before limits.max_wait ended the wait")
                   : finding_skip(input->finding, "the sender makes no retry");
    FOR_ATTEMPTS (move, input) {
        FOR_ATTEMPTS (other, input) {
            if (other >= move || strcmp(other->ref, move->ref) != 0)
                continue;
            if (!other->id)
                return finding_unsure(input->finding, "an event has no id");
            if (move->id && value_equal(other->id, move->id))
                continue;
            finding_cite(input->finding, other->exchange);
            cite(input, move, show(input, other->id), show(input, move->id));
            return finding_fail(input->finding, "a retry of an event has another id");
        }
    }
    return 0;
}

static int rule_bounded(struct judge_input *input)
{
    struct arena *arena = input->finding->arena;
    size_t allowed = value_size(sender_key(input, "retry.max_attempts"));
    const struct move *latest = NULL;

    FOR_ATTEMPTS (move, input)
        latest = !latest || move->exchange->attempt > latest->exchange->attempt ? move : latest;
    if (latest && latest->exchange->attempt > allowed) {
        cite(input, latest, arena_printf(arena, "at most %zu attempts", allowed),
             arena_printf(arena, "%zu attempts", latest->exchange->attempt));
        return finding_fail(input->finding, "an event was sent more often than max_attempts");
    }
    return input->history->is_cut_short
               ? finding_skip(input->finding, "sender.retry.within is longer than limits.max_wait")
               : 0;
}

static int rule_stops(struct judge_input *input)
{
    const struct move *again = second_attempt(input, NULL);

    if (!again)
        return 0;
    cite(input, again, "1 attempt", "another");
    return finding_fail(input->finding, "an event came again after a %d", again->exchange->status);
}

static int rule_no_redirect(struct judge_input *input)
{
    const struct move *followed = history_find(input->history, "redirected");

    if (!followed)
        return 0;
    cite(input, followed, "no request to the Location", followed->exchange->method);
    return finding_fail(input->finding, "the sender followed a 302");
}

/* Below zero if `a` happened first; zero if nothing tells. */
static int order_of(const struct judge_input *input, const struct move *a, const struct move *b)
{
    const struct value *time = sender_key(input, "event.time");
    const struct value *first = a->version && b->version ? a->version : arrival_read(a->exchange, time);
    const struct value *second = a->version && b->version ? b->version : arrival_read(b->exchange, time);

    if (!first || !second || version_compare(first, second) == version_compare(second, first))
        return 0;
    return version_compare(first, second) == VERSION_ROSE ? -1 : 1;
}

/* To be reachable is transitive, so every pair must agree, and events that tie may have come either way. */
static int rule_history(struct judge_input *input)
{
    const struct value *operation = input->section;

    FOR_ATTEMPTS (move, input) {
        if (!move->state)
            return finding_unsure(input->finding, "an event has no state");
        if (!lifecycle_declares(operation, move->state)) {
            cite(input, move, "a declared state", show(input, move->state));
            return finding_fail(input->finding, "an event has a state that the lifecycle does not declare");
        }
        FOR_ATTEMPTS (other, input) {
            int order = other->state ? order_of(input, other, move) : 1;

            if (order > 0 || lifecycle_leads_to(operation, other->state, move->state) ||
                (order == 0 && lifecycle_leads_to(operation, move->state, other->state)))
                continue;
            finding_cite(input->finding, other->exchange);
            cite(input, move,
                 arena_printf(input->finding->arena, "a state that follows %s", show(input, other->state)),
                 show(input, move->state));
            return finding_fail(input->finding, "in their own order, the events tell an impossible story");
        }
    }
    return 0;
}

int judge_deliveries(struct judge_input *input)
{
    static const struct {
        const char *name;
        int (*apply)(struct judge_input *input);
    } rules[] = {
        {"signature", rule_signature}, {"envelope", rule_envelope},       {"retries", rule_retries},
        {"stable-id", rule_stable_id}, {"bounded", rule_bounded},         {"stops", rule_stops},
        {"history", rule_history},     {"no-redirect", rule_no_redirect},
    };
    bool saw_any = false;

    FOR_ATTEMPTS (move, input)
        saw_any = true;
    for (size_t i = 0; i < COUNT_OF(rules) && saw_any; i++)
        if (value_is_text(input->rule, rules[i].name) && (i > 0 || input->sender_signature))
            return rules[i].apply(input);
    return finding_unsure(input->finding, "no delivery came that could be judged");
}
