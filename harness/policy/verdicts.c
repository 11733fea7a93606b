/* Each required check must have passed, for each of its subjects. */
#include "parts.h"

#include "kontrak/result/field.h"

#include <fnmatch.h>
#include <string.h>

/* What a policy must set for it to be the reason that a check does not apply. Any other such skip is the
 * doing of the partner's contract or target. An operation's key is looked for in the check's subject, or in
 * all. */
static const struct exemption {
    const char *checks, *keys;
    const char *value; /* NULL for any */
} exemptions[] = {
    {"idempotency.retention", "operations._.idempotency.ttl", NULL},
    {"idempotency.canonical idempotency.query-scope errors.malformed", "operations._.request", NULL},
    {"idempotency.replay-auth", "operations._.request", NULL},
    {"idempotency.faithful", "operations._.idempotency.replay", NULL},
    {"idempotency.*", "operations._.idempotency.key", "none"},
    {"auth.required auth.scope auth.isolation", "operations._.request operations._.read", NULL},
    {"lifecycle.race", "operations._.actions._.from", NULL},
    {"rate.isolation", "rate_limit.per", "global"},
    {"receiver.stale receiver.future receiver.raw-body receiver.rotation receiver.unsigned-state "
     "receiver.batch",
     "receiver.signature.scheme receiver.signature.signed", NULL},
    {"sender.retries sender.stops sender.stable-id sender.backoff", "sender.retry.max_attempts", "1"},
    {"sender.fresh-timestamp", "sender.signature.scheme sender.signature.signed", NULL},
    {"dependency.lost-response", "dependencies._.at_least_once", "true"},
    {"dependency.lost-response", "operations._.effects", NULL},
    {"dependency.*", "operations._.idempotency", "false"},
    {"sender.bounded", "sender.retry.within", NULL},
    {"client.key", "client.key", "false"},
    {"client.key", "idempotency.key", "none"},
    {"client.key", "client.call.method", "GET"},
};

static bool is_of_subject(const struct review *review, const struct layer_key *key, const char *subject)
{
    if (!*subject || !matches_any("operations._.*", key->pattern))
        return true;
    return strcmp(key->where, arena_printf(review->arena, "operations.%s%s", subject,
                                           key->pattern + strlen("operations._"))) == 0;
}

static bool policy_sets(const struct review *review, const char *patterns, const char *value,
                        const char *subject)
{
    bool is_set = false;

    for (const struct layer_key *key = review->keys.items; key < review->keys.items + review->keys.count;
         key++) {
        if (!matches_any(patterns, key->pattern) || !is_of_subject(review, key, subject))
            continue;
        if (!key->set || (value && !value_is_text(key->set, value)))
            return false;
        is_set = true;
    }
    return is_set;
}

static bool is_exempt(const struct review *review, const json_t *check)
{
    if (!field_is(check, "verdict", "skip") || !field_is(check, "reason", "not-applicable"))
        return false;
    for (const struct exemption *each = exemptions; each < exemptions + COUNT_OF(exemptions); each++)
        if (matches_any(each->checks, field_text(check, "id")) &&
            policy_sets(review, each->keys, each->value, field_text(check, "subject")))
            return true;
    return false;
}

/* The nearest word holds. Where a partner's differs, review_keys() says so. */
static bool policy_trusts_responses(const struct review *review, const json_t *check)
{
    const struct value *layer = review->policy->layer;
    const struct value *owner = value_get(value_get(layer, "operations"), field_text(check, "subject"));

    if (matches_any("receiver.*", field_text(check, "id")))
        owner = value_get(layer, "receiver");
    if (!value_is(value_get(owner, "trust_responses"), VALUE_BOOLEAN))
        owner = layer;
    return value_is_true(value_get(owner, "trust_responses"));
}

/* NULL if the check is as the policy wants it. */
static const char *shortfall(const struct review *review, const json_t *check)
{
    if (field_is(check, "verdict", "pass")) {
        if (!check_rests_on_responses(check) || policy_trusts_responses(review, check))
            return NULL;
        return "was judged on responses alone, with no probe, and the policy does not set trust_responses";
    }
    if (is_exempt(review, check))
        return NULL;
    if (field_is(check, "verdict", "waived"))
        return "failed, and was waived";
    if (field_is(check, "verdict", "warn"))
        return "failed, and only warned since its level was should";
    if (!field_is(check, "verdict", "skip"))
        return arena_printf(review->arena, "was %s", field_text(check, "verdict"));
    if (field_is(check, "reason", "deselected"))
        return "was deselected";
    if (field_is(check, "reason", "not-applicable"))
        return "did not apply, for a reason that is not the policy's";
    return "was skipped";
}

static bool is_required(const struct review *review, const char *id)
{
    FOR_ITEMS (glob, value_get(review->policy->layer, "require"))
        if (fnmatch(glob->text, id, 0) == 0)
            return true;
    return false;
}

static void review_check(const struct review *review, const json_t *check)
{
    const char *id = field_text(check, "id"), *subject = field_text(check, "subject");
    const char *why = is_required(review, id) ? shortfall(review, check) : NULL;

    if (!why)
        return;
    if (*subject)
        id = arena_printf(review->arena, "%s for %s", id, subject);
    if (field_is(check, "verdict", "pass"))
        review_refuse(review, "%s is required, but %s", id, why);
    else
        review_refuse(review, "%s is required, but %s: %s", id, why, field_text(check, "message"));
}

void review_verdicts(const struct review *review)
{
    json_t *present = json_object();
    const json_t *check;
    size_t i;

    json_array_foreach (json_object_get(review->result, "checks"), i, check) {
        json_object_set_new(present, field_text(check, "id"), json_true());
        review_check(review, check);
    }
    FOR_ITEMS (id, review->policy->required)
        if (!json_object_get(present, id->text))
            review_refuse(review, "%s is required, but is not in the result", id->text);
    json_decref(present);
}
