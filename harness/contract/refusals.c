#include "refusals.h"

#include "shape.h"

#include <string.h>

static const struct refusal {
    const char *section, *key;
    const char *usual; /* the status that an error suggests */
} refusals[] = {
    {"errors", "malformed", "400"},       {"errors", "invalid", "422"},
    {"errors", "unauthenticated", "401"}, {"errors", "forbidden", "403"},
    {"errors", "not_found", "404"},       {"errors", "conflict", "409"},
    {"idempotency", "mismatch", "422"},   {"idempotency", "in_flight", "409"},
    {"idempotency", "missing", "400"},    {"rate_limit", "limited", "429"},
};

static bool is_too_wide(const struct value *status, const struct refusal *refusal)
{
    /* "Accepted, and not done yet" is just what in_flight means. */
    if (value_is_text(status, "202") && strcmp(refusal->key, "in_flight") == 0)
        return false;
    return value_is_scalar(status) && (status->text[0] == '2' || value_is_text(status, "5xx"));
}

/* NULL if there is none, or if a matcher tells the refusal from other responses. */
static const struct value *find_too_wide(const struct value *outcome, const struct refusal *refusal)
{
    if (value_get(outcome, "code") || value_get(outcome, "json") || value_get(outcome, "headers"))
        return NULL;
    if (value_is(outcome, VALUE_MAP))
        outcome = value_get(outcome, "status");
    FOR_ITEMS (status, outcome)
        if (is_too_wide(status, refusal))
            return status;
    return is_too_wide(outcome, refusal) ? outcome : NULL;
}

static int check_owner(const struct value *owner, const char *prefix, struct error *err)
{
    for (const struct refusal *refusal = refusals; refusal < refusals + COUNT_OF(refusals); refusal++) {
        const struct value *outcome = value_get(value_get(owner, refusal->section), refusal->key);
        const struct value *status = find_too_wide(outcome, refusal);

        if (status)
            return error_at(err, status->place,
                            "%s%s.%s has %s, so %s would count as a refusal; give the refusal's own status, "
                            "such as %s, or add what marks it: {status: %s, json: {$.error: VALUE}}, or the "
                            "same with code or headers",
                            prefix, refusal->section, refusal->key, status->text,
                            status->text[0] == '2' ? "a success" : "a crash", refusal->usual, status->text);
    }
    return 0;
}

int refusals_check(struct arena *arena, const struct value *root, struct error *err)
{
    if (check_owner(root, "", err) < 0)
        return -1;
    FOR_MEMBERS (operation, value_get(root, "operations")) {
        const char *prefix = arena_printf(arena, "%s.", where_member(arena, "operations", operation->key));

        if (check_owner(operation->value, prefix, err) < 0)
            return -1;
    }
    return 0;
}
