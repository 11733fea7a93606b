/* deliveries: what a sender sent, by one of the rules in the table below. */
#include "judges.h"

#include "kontrak/base/clock.h"
#include "kontrak/data/json.h"
#include "kontrak/data/number.h"
#include "kontrak/model/attempts.h"
#include "kontrak/model/lifecycle.h"
#include "kontrak/model/response.h"
#include "kontrak/model/signing.h"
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

static bool read_time(double *out, const char *timestamp)
{
    if (!timestamp)
        return false;
    *out = strtod(timestamp, NULL);
    return number_is_valid(bytes_of(timestamp)) || clock_parse_rfc3339(out, timestamp);
}

static int check_timestamp(struct judge_input *input, const struct move *move, const char *timestamp)
{
    struct arena *arena = input->finding->arena;
    double tolerance = value_seconds(sender_key(input, "tolerance")), signed_at;

    if (read_time(&signed_at, timestamp)) {
        double ahead = signed_at - move->exchange->finished_unix;

        /* Either clock may be the one that is off. */
        if (fmin(fabs(ahead), fabs(ahead - input->target_skew)) <= tolerance + 1)
            return 0;
    }
    cite(input, move,
         arena_printf(arena, "%.0f, give or take %s", move->exchange->finished_unix,
                      duration_text(arena, tolerance)),
         timestamp);
    return finding_fail(input->finding, "the signed timestamp of attempt %zu is outside the tolerance",
                        move->exchange->attempt);
}

static struct verification verify(const struct judge_input *input, const struct move *move)
{
    struct exchange *arrival = move->exchange;
    struct signing arrived = {.event_id = value_text(move->id),
                              .method = arrival->method,
                              .url = arrival->url,
                              .body = arrival->request.body,
                              .fields = exchange_fields(arrival)};

    return signature_verify(input->finding->arena, input->sender_signature, &arrived,
                            exchange_headers_to_sign(arrival));
}

static int rule_signature(struct judge_input *input)
{
    if (!input->sender_signature)
        return finding_unsure(input->finding, "there is no sender.signature to verify by");
    FOR_ATTEMPTS (move, input) {
        struct verification result = verify(input, move);

        if (result.problem) {
            cite(input, move, "a signature that verifies", result.problem);
            return finding_fail(input->finding, "attempt %zu of an event does not verify",
                                move->exchange->attempt);
        }
        if (result.timestamp && check_timestamp(input, move, result.timestamp) < 0)
            return -1;
    }
    return 0;
}

/* Timestamps are in whole seconds, so attempts closer than this may share one. */
static const double least_gap_for_new_timestamp = 2;

static const struct move *attempt_well_before(const struct judge_input *input, const struct move *move)
{
    const struct move *earlier = attempt_before(input->history, move);

    while (earlier && move->started - earlier->started < least_gap_for_new_timestamp)
        earlier = attempt_before(input->history, earlier);
    return earlier;
}

static int rule_fresh_timestamp(struct judge_input *input)
{
    bool has_compared = false, has_seen_last = false;

    FOR_ATTEMPTS (move, input) {
        const struct move *earlier = attempt_well_before(input, move);
        double before, after;

        has_seen_last |= move->exchange->attempt >= value_size(sender_key(input, "retry.max_attempts"));
        if (!earlier)
            continue;

        const char *old = verify(input, earlier).timestamp, *new = verify(input, move).timestamp;

        if (!read_time(&before, old) || !read_time(&after, new))
            return finding_unsure(input->finding, "an attempt has no signed timestamp that can be read");
        has_compared = true;
        if (after > before)
            continue;
        finding_cite(input->finding, earlier->exchange);
        cite(input, move, arena_printf(input->finding->arena, "a timestamp after %s", old), new);
        return finding_fail(input->finding,
                            "attempt %zu has a signed timestamp no newer than that of attempt %zu",
                            move->exchange->attempt, earlier->exchange->attempt);
    }
    if (has_compared)
        return 0;
    if (input->history->is_cut_short && !has_seen_last)
        return finding_unsure(input->finding, "no late retry came before limits.max_wait ended the wait");
    return finding_skip(input->finding, "no retry comes 2 s or more after the first attempt");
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

static int retry_not_awaited(struct judge_input *input)
{
    return finding_unsure(input->finding, "no retry came before limits.max_wait ended the wait");
}

static int rule_retries(struct judge_input *input)
{
    FOR_ATTEMPTS (first, input) {
        /* Only the first event of a call was waited for. */
        if ((first > input->history->moves && first[-1].exchange->role == ROLE_ARRIVAL) ||
            second_attempt(input, first->ref))
            continue;
        if (input->history->is_cut_short)
            return retry_not_awaited(input);
        cite(input, first, "a second attempt", "none within sender.retry.within");
        if (first->exchange->status == 0)
            return finding_fail(input->finding, "the event did not come again after a dropped connection");
        return finding_fail(input->finding, "the event did not come again after a %d",
                            first->exchange->status);
    }
    return 0;
}

static int rule_stable_id(struct judge_input *input)
{
    if (!second_attempt(input, NULL)) {
        if (input->history->is_cut_short)
            return retry_not_awaited(input);
        return finding_skip(input->finding, "the sender makes no retry");
    }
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
        if (!latest || move->exchange->attempt > latest->exchange->attempt)
            latest = move;
    if (latest && latest->exchange->attempt > allowed) {
        cite(input, latest, arena_printf(arena, "at most %zu attempts", allowed),
             arena_printf(arena, "%zu attempts", latest->exchange->attempt));
        return finding_fail(input->finding, "an event was sent more often than max_attempts");
    }
    FOR_ATTEMPTS (move, input) {
        if (!attempt_is_overdue(input->history, move, input->retry))
            continue;
        cite(input, move,
             arena_printf(arena, "every attempt within %s of the first",
                          duration_text(arena, value_seconds(sender_key(input, "retry.within")))),
             arena_printf(arena, "attempt %zu after %.1f s", move->exchange->attempt,
                          attempt_age(input->history, move)));
        return finding_fail(input->finding, "an event was still sent after retry.within");
    }
    if (input->history->is_cut_short)
        return finding_skip(input->finding, "sender.retry.within is longer than limits.max_wait");
    return 0;
}

static int rule_stops(struct judge_input *input)
{
    FOR_ATTEMPTS (move, input) {
        const struct move *earlier = attempt_before(input->history, move);

        if (!earlier || earlier->exchange->status / 100 != 2)
            continue;
        finding_cite(input->finding, earlier->exchange);
        cite(input, move, "no more attempts", "another");
        return finding_fail(input->finding, "an event came again after a %d", earlier->exchange->status);
    }
    /* A retry after a 500 shows that the watch was long enough to see one. */
    if (input->history->is_cut_short && !second_attempt(input, NULL))
        return finding_unsure(input->finding, "limits.max_wait ended the wait before any retry was due");
    return 0;
}

static int rule_no_redirect(struct judge_input *input)
{
    const struct move *followed = history_find(input->history, "redirected");

    if (!followed)
        return 0;
    cite(input, followed, "no request to the Location", followed->exchange->method);
    return finding_fail(input->finding, "the sender followed a redirect");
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
        {"signature", rule_signature},
        {"envelope", rule_envelope},
        {"retries", rule_retries},
        {"stable-id", rule_stable_id},
        {"bounded", rule_bounded},
        {"stops", rule_stops},
        {"fresh-timestamp", rule_fresh_timestamp},
        {"history", rule_history},
        {"no-redirect", rule_no_redirect},
    };
    bool saw_any = false;

    FOR_ATTEMPTS (move, input)
        saw_any = true;
    for (size_t i = 0; i < COUNT_OF(rules) && saw_any; i++)
        if (value_is_text(input->rule, rules[i].name))
            return rules[i].apply(input);
    return finding_unsure(input->finding, "no delivery came that could be judged");
}
