/* A step's `gets`. It names outcomes: any that the contract declares under `idempotency` or `errors`, a
 * status or a class, or one of these:
 *   success, replay    `replay` takes a success too
 *   refused            an error below 500
 *   failure            anything but a success or a replay
 *   same-failure       the status that the intent's last failure had
 *   dropped            the connection closed with no response */
#include "step.h"

#include "kontrak/model/response.h"

#include <ctype.h>
#include <string.h>

static const struct value *rules_of(const struct attempt *attempt)
{
    return value_get(attempt->actor->intent->subject.section, "idempotency");
}

bool attempt_is_in_flight(const struct attempt *attempt, const struct value *contract)
{
    return attempt->reuses_key &&
           response_is(attempt->exchange, value_get(rules_of(attempt), "in_flight"), contract);
}

static const struct value *own_success(const struct attempt *attempt)
{
    const struct value *section = attempt->actor->intent->subject.section;

    return attempt->exchange->role == ROLE_REQUEST ? value_get(section, "success") : NULL;
}

bool attempt_is_admitted(const struct attempt *attempt, const struct value *contract)
{
    struct exchange *exchange = attempt->exchange;
    bool is_2xx = exchange->status / 100 == 2;

    if (exchange->role == ROLE_WEBHOOK)
        return is_2xx;
    if (response_is_throttled(exchange, contract) || attempt_is_in_flight(attempt, contract))
        return false;
    const struct value *replay = value_get(rules_of(attempt), "replay");

    /* A 2xx status alone cannot set a replay apart from an error that comes in one. */
    if (attempt->reuses_key && response_is(exchange, replay, contract))
        return !is_2xx || value_get(replay, "code") || value_get(replay, "json") ||
               !response_is_error(exchange, contract);
    if (response_is_error(exchange, contract))
        return false;
    /* Whether a replay has just the right status is a check of its own. */
    return (is_2xx && (attempt->reuses_key || !own_success(attempt))) ||
           response_is(exchange, own_success(attempt), contract);
}

static const struct value *declared(const struct attempt *attempt, const struct value *name,
                                    const struct value *contract)
{
    if (isdigit((unsigned char)*name->text))
        return name;
    if (value_is_text(name, "mismatch") || value_is_text(name, "missing"))
        return value_get(rules_of(attempt), name->text);
    return value_get(value_get(contract, "errors"), name->text);
}

static bool is_refusal(const struct attempt *attempt, const struct value *name, const struct value *contract)
{
    struct exchange *exchange = attempt->exchange;

    FOR_ITEMS (each, name)
        if (is_refusal(attempt, each, contract))
            return true;
    if (!value_is_scalar(name))
        return false;
    if (value_is_text(name, "refused"))
        return response_is_error(exchange, contract) && exchange->status < 500;
    if (value_is_text(name, "dropped"))
        return exchange->status == 0;
    return response_is(exchange, declared(attempt, name, contract), contract);
}

static bool names(const struct value *wanted, const char *name)
{
    return value_has_text(wanted, &(struct value){.type = VALUE_STRING, .count = strlen(name), .text = name});
}

bool attempt_gets(const struct attempt *attempt, const struct value *wanted, const struct value *contract)
{
    const struct exchange *failure = attempt->actor->failure;

    if (!wanted)
        return true;
    if (response_is_throttled(attempt->exchange, contract))
        return names(wanted, "limited");
    if (is_refusal(attempt, wanted, contract))
        return true;
    if (attempt_is_in_flight(attempt, contract))
        return names(wanted, "in_flight");
    if (attempt_is_admitted(attempt, contract))
        return names(wanted, "success") || names(wanted, "replay");
    return names(wanted, "failure") ||
           (names(wanted, "same-failure") && failure && failure->status == attempt->exchange->status);
}

static const char *describe(struct arena *arena, const struct attempt *attempt, const struct value *name,
                            const struct value *contract)
{
    struct buffer text = buffer_new(arena);

    FOR_ITEMS (each, name)
        buffer_printf(&text, "%s%s", text.length ? ", or " : "", describe(arena, attempt, each, contract));
    if (!value_is_scalar(name))
        return text.data;
    const struct value *outcome = value_is_text(name, "success") ? own_success(attempt)
                                  : value_is_text(name, "in_flight")
                                      ? value_get(rules_of(attempt), "in_flight")
                                      : declared(attempt, name, contract);

    if (!outcome || outcome == name)
        return name->text;
    return arena_printf(arena, "%s (%s)", name->text, outcome_describe(arena, outcome));
}

int attempt_fail(struct case_context *context, const struct attempt *attempt, const struct value *wanted)
{
    const struct value *contract = context->run->contract;
    struct exchange *exchange = attempt->exchange;

    finding_cite(&context->finding, exchange);
    finding_compare(&context->finding, describe(context->arena, attempt, wanted, contract),
                    response_describe(context->arena, exchange, contract));
    /* One dropped connection may be the network's doing. */
    context->finding.is_worth_another_try = exchange->status == 0;
    return finding_fail(&context->finding, "the %s %s", role_name(exchange->role),
                        names(wanted, "success") ? "did not succeed" : "got the wrong response");
}
