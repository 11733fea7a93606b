#include "kontrak/runtime/outcome.h"

#include "kontrak/model/response.h"

static const struct value *key_rules(const struct attempt *attempt, const struct value *contract)
{
    const struct value *section = attempt->actor->intent->subject.section;

    return value_get(section ? section : contract, "idempotency");
}

/* What the contract says that it looks like; NULL if it says nothing. */
static const struct value *declared(const struct attempt *attempt, enum outcome outcome,
                                    const struct value *contract)
{
    if (outcome == OUTCOME_SUCCESS) {
        if (attempt->exchange->role != ROLE_REQUEST)
            return NULL;
        return value_get(attempt->actor->intent->subject.section, "success");
    }
    if (outcome == OUTCOME_LIMITED)
        return value_at(contract, "rate_limit.limited");
    if (outcome < OUTCOME_LIMITED)
        return value_get(key_rules(attempt, contract), outcome_name(outcome));
    return value_get(value_get(contract, "errors"), outcome_name(outcome));
}

static bool is_as_declared(const struct attempt *attempt, enum outcome outcome, const struct value *contract)
{
    return response_is(attempt->exchange, declared(attempt, outcome, contract), contract);
}

/* There is no telling whether a request as written has a key. */
static bool may_reuse_key(const struct attempt *attempt)
{
    return attempt->reuses_key || attempt->exchange->role == ROLE_SEND;
}

/* A bare status says less than another outcome that the contract declares with it. */
static bool is_in_flight(const struct attempt *attempt, const struct value *contract)
{
    if (!attempt->reuses_key || !is_as_declared(attempt, OUTCOME_IN_FLIGHT, contract))
        return false;
    if (value_is(declared(attempt, OUTCOME_IN_FLIGHT, contract), VALUE_MAP))
        return true;
    if (attempt->exchange->status >= 400 && is_as_declared(attempt, OUTCOME_REPLAY, contract))
        return false;
    return !value_is(declared(attempt, OUTCOME_MISMATCH, contract), VALUE_MAP) ||
           !is_as_declared(attempt, OUTCOME_MISMATCH, contract);
}

static bool is_declared_replay(const struct attempt *attempt, const struct value *contract)
{
    const struct value *replay = declared(attempt, OUTCOME_REPLAY, contract);

    if (!may_reuse_key(attempt) || !response_is(attempt->exchange, replay, contract))
        return false;
    /* A 2xx status alone cannot set a replay apart from an error that comes in one. */
    return attempt->exchange->status / 100 != 2 || value_get(replay, "code") || value_get(replay, "json") ||
           !response_is_error(attempt->exchange, contract);
}

bool attempt_is_admitted(const struct attempt *attempt, const struct value *contract)
{
    struct exchange *exchange = attempt->exchange;
    bool is_2xx = exchange->status / 100 == 2;

    if (exchange->role == ROLE_WEBHOOK)
        return is_2xx;
    if (response_is_throttled(exchange, contract) || exchange->was_sent_to_login ||
        is_in_flight(attempt, contract))
        return false;
    if (is_declared_replay(attempt, contract))
        return true;
    if (response_is_error(exchange, contract))
        return false;
    /* Whether a replay has just the right status is a check of its own. */
    if (is_2xx && (attempt->reuses_key || !declared(attempt, OUTCOME_SUCCESS, contract)))
        return true;
    return is_as_declared(attempt, OUTCOME_SUCCESS, contract);
}

static bool is_refused_duplicate(const struct attempt *attempt, const struct value *contract)
{
    return attempt->exchange->status >= 400 && is_declared_replay(attempt, contract);
}

static bool names_another_resource(const struct attempt *attempt)
{
    const struct intent *intent = attempt->actor->intent;
    const struct value *known = intent_get(intent, "id"), *seen;

    if (!known || (attempt->exchange->role != ROLE_REQUEST && attempt->exchange->role != ROLE_SEND))
        return false;
    seen = response_read(attempt->exchange, value_get(intent->subject.section, "id"));
    return value_is_scalar(seen) && !value_has_text(known, seen);
}

static bool is_replay(const struct attempt *attempt, const struct value *contract)
{
    const struct value *marker = value_get(key_rules(attempt, contract), "marker");

    if (!attempt_is_admitted(attempt, contract))
        return false;
    if (attempt->exchange->role == ROLE_WEBHOOK)
        return attempt->follows_first_copy;
    if (is_refused_duplicate(attempt, contract))
        return true;
    if (names_another_resource(attempt))
        return false;
    if (declared(attempt, OUTCOME_REPLAY, contract) && !is_declared_replay(attempt, contract))
        return false;
    if (marker)
        return response_read(attempt->exchange, marker) != NULL;
    return attempt->follows_first_copy || attempt->exchange->role == ROLE_SEND;
}

static bool is_refused(const struct attempt *attempt, const struct value *contract)
{
    struct exchange *exchange = attempt->exchange;

    if (exchange->status / 100 == 4)
        return true;
    return exchange->role != ROLE_WEBHOOK && exchange->status < 500 && response_is_error(exchange, contract);
}

static bool is_outcome(const struct attempt *attempt, enum outcome outcome, const struct value *contract)
{
    bool is_settled = !is_in_flight(attempt, contract) && !attempt_is_admitted(attempt, contract);

    switch (outcome) {
    case OUTCOME_SUCCESS:
        return attempt_is_admitted(attempt, contract) && !is_refused_duplicate(attempt, contract);
    case OUTCOME_REPLAY:
        return is_replay(attempt, contract);
    case OUTCOME_IN_FLIGHT:
        return is_in_flight(
            &(struct attempt){attempt->actor, attempt->exchange, .reuses_key = may_reuse_key(attempt)},
            contract);
    case OUTCOME_UNAUTHENTICATED:
        return attempt->exchange->was_sent_to_login || is_as_declared(attempt, outcome, contract);
    case OUTCOME_REFUSED:
        return is_refused(attempt, contract);
    case OUTCOME_FAILURE:
        return is_settled;
    case OUTCOME_SAME_FAILURE:
        return is_settled && attempt->exchange->status == attempt->actor->failure_status;
    default:
        return is_as_declared(attempt, outcome, contract);
    }
}

bool attempt_is(const struct attempt *attempt, unsigned outcomes, const struct value *contract)
{
    if (outcomes & OUTCOMES(OUTCOME_ANY))
        return true;
    if (response_is_throttled(attempt->exchange, contract))
        return (outcomes & OUTCOMES(OUTCOME_LIMITED)) != 0;
    for (unsigned outcome = 0; outcome < OUTCOME_COUNT; outcome++)
        if ((outcomes & OUTCOMES(outcome)) && is_outcome(attempt, (enum outcome)outcome, contract))
            return true;
    return false;
}

static const char *describe(struct arena *arena, const struct attempt *attempt, unsigned outcomes,
                            const struct value *contract)
{
    struct buffer text = buffer_new(arena);

    if (attempt->exchange->role == ROLE_WEBHOOK && (outcomes & OUTCOMES(OUTCOME_SUCCESS)))
        return "2xx";
    if (outcomes == OUTCOMES(OUTCOME_REFUSED))
        return "4xx";
    if (outcomes == OUTCOMES_ADMITTED && !attempt->reuses_key)
        outcomes = OUTCOMES(OUTCOME_SUCCESS);
    for (unsigned outcome = 0; outcome < OUTCOME_COUNT; outcome++) {
        if (!(outcomes & OUTCOMES(outcome)))
            continue;

        const struct value *looks = declared(attempt, (enum outcome)outcome, contract);

        buffer_printf(&text, "%s%s", text.length ? ", or " : "", outcome_name((enum outcome)outcome));
        if (looks)
            buffer_printf(&text, " (%s)", outcome_describe(arena, looks));
    }
    return text.data;
}

int attempt_fail(struct case_context *context, const struct attempt *attempt, unsigned outcomes)
{
    const struct value *contract = context->run->contract;
    struct exchange *exchange = attempt->exchange;
    const char *what = exchange->role == ROLE_SEND ? "request" : role_name(exchange->role);

    finding_cite(&context->finding, exchange);
    finding_compare(&context->finding, describe(context->arena, attempt, outcomes, contract),
                    response_describe(context->arena, exchange, contract));
    if (outcomes & OUTCOMES(OUTCOME_SUCCESS))
        return finding_fail(&context->finding, "the %s did not succeed", what);
    return finding_fail(&context->finding, "the %s got the wrong response", what);
}
