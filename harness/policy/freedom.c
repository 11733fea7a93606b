/* What a partner may do with each key of a contract. A key that is in neither table is a rule that bears on
 * every check, so a new key can only cause a refusal. */
#include "parts.h"

#include <fnmatch.h>
#include <string.h>

/* The first row that matches a key's pattern holds. */
static const struct {
    enum freedom freedom;
    const char *keys;
} freedoms[] = {
    {FREEDOM_ANY, "kontrak name vars vars._"},
    /* Addresses and credentials. */
    {FREEDOM_ANY, "base_url listen listen.* receiver.url"},
    {FREEDOM_ANY, "secrets auth identities identities._ tls tls.ca tls.cert tls.key *.signature.secret"},
    {FREEDOM_ANY, "*.signature.public_key *.signature.key_id"},
    {FREEDOM_ANY, "dependencies._.listen dependencies._.listen.* dependencies._.upstream"},
    {FREEDOM_RAISE, "limits.duplicates limits.settle limits.quiet limits.max_wait"},
    {FREEDOM_ADD, "headers._ tls.insecure limits.timeout limits.max_requests replicas"},
    /* What they do to a required check shows in its verdict. */
    {FREEDOM_ADD, "require levels._ waivers attestations._.* checks"},
    {FREEDOM_ADD, "hooks.* logs metrics"},
    /* What to send, and probes. */
    {FREEDOM_ADD, "operations._.request operations._.setup operations._.capture._ operations._.read"},
    {FREEDOM_ADD,
     "operations._.update operations._.cleanup operations._.effects operations._.actions._.request"},
    {FREEDOM_ADD,
     "operations._.rollback.failing operations._.rollback.compensate operations._.rollback.applied"},
    {FREEDOM_ADD,
     "dependencies._.routes._.method dependencies._.routes._.path dependencies._.routes._.status"},
    {FREEDOM_ADD, "dependencies._.routes._.headers* dependencies._.routes._.json*"},
    {FREEDOM_ADD, "rate_limit.operation rate_limit.request"},
    {FREEDOM_ADD,
     "receiver.path receiver.setup receiver.event.* receiver.routes receiver.effects receiver.state"},
    {FREEDOM_ADD, "receiver.operation"},
    {FREEDOM_ADD, "receiver.states._.type receiver.states._.vars receiver.states._.vars._"},
    {FREEDOM_ADD, "sender.operation sender.path sender.subscribe sender.unsubscribe"},
    {FREEDOM_ADD, "client.command client.env._ client.call.* client.routes client.token_path"},
    {FREEDOM_ADD, "client.tls"},
    /* Claims that only give the checks more to hold the target to. */
    {FREEDOM_ADD, "request_id trace_id errors.code errors.message errors.request_id errors.retryable"},
    {FREEDOM_ADD, "errors.schema *idempotency.required *idempotency.marker sender.event.*"},
    {FREEDOM_ADD, "rate_limit.limit rate_limit.window"},
};

/* The groups whose checks were gone through for the next table. */
static const char known_groups[] =
    "auth.* client.* errors.* idempotency.* lifecycle.* logs.* metrics.* rate.* "
    "receiver.* rollback.* schema.* sender.* trace.*";

/* Rules that bear on only some checks of those groups. The first row that matches holds. */
static const struct {
    const char *keys, *checks;
} bearings[] = {
    {"*idempotency.volatile", "idempotency.*"},
    {"*idempotency.ttl", "idempotency.retention"},
    {"*idempotency.missing", "idempotency.key-* errors.*"},
    {"*idempotency.mismatch operations._.vary", "idempotency.mismatch idempotency.*-scope errors.*"},
    {"*idempotency *idempotency.*", "idempotency.* errors.* rate.* logs.* metrics.* schema.*"},
    {"lifecycle lifecycle.* operations._.lifecycle operations._.lifecycle.* operations._.actions.*",
     "lifecycle.* auth.required auth.scope auth.isolation sender.history sender.after-commit"},
    {"operations._.state operations._.version", "idempotency.faithful lifecycle.* rollback.* sender.*"},
    {"operations._.rollback.*", "rollback.*"},
    {"operations._.request_schema operations._.response_schema", "schema.*"},
    {"errors.malformed", "errors.*"},
    {"errors.conflict", "lifecycle.* rollback.* errors.*"},
    {"operations._.failed operations._.invariants*", "dependency.*"},
    {"dependencies._.timeout dependencies._.max_attempts dependencies._.routes._.undoes", "dependency.*"},
    {"max_token_lifetime", "auth.short-lived"},
    {"rate_limit.per", "rate.*"},
    {"receiver receiver.*", "receiver.*"},
    {"sender sender.*", "sender.*"},
    {"client client.*", "client.*"},
};

bool matches_any(const char *globs, const char *text)
{
    struct arena *arena = arena_new();
    char *rest = arena_strdup(arena, globs);
    bool is_match = false;

    while (rest && !is_match)
        is_match = fnmatch(strsep(&rest, " "), text, 0) == 0;
    arena_free(arena);
    return is_match;
}

enum freedom key_freedom(const struct layer_key *key)
{
    /* A state's name in the partner's store is a fact, but a matcher there could fit any state. */
    if (strcmp(key->pattern, "receiver.states._.stored") == 0 && value_is_scalar(key->found))
        return FREEDOM_ADD;
    /* Such a capture takes the place of the operation's own `id` or `version`. */
    if (strcmp(key->pattern, "operations._.capture._") == 0 && matches_any("id version key", key->name->text))
        return FREEDOM_NONE;
    for (size_t i = 0; i < COUNT_OF(freedoms); i++)
        if (matches_any(freedoms[i].keys, key->pattern))
            return freedoms[i].freedom;
    return FREEDOM_NONE;
}

bool check_group_is_known(const char *id)
{
    return matches_any(known_groups, id);
}

bool policy_requires_any(const struct policy *policy, const char *globs)
{
    FOR_ITEMS (id, policy->required)
        if (matches_any(globs, id->text))
            return true;
    return false;
}

bool key_bears_on_policy(const struct layer_key *key, const struct policy *policy)
{
    if (policy->rests_on_all)
        return true;
    /* Where the policy has no dependency, one is only a probe of the partner's, and these say what it counts.
     */
    if (matches_any("dependencies._.key dependencies._.at_least_once", key->pattern))
        return value_get(policy->layer, "dependencies") != NULL;
    for (size_t i = 0; i < COUNT_OF(bearings); i++)
        if (matches_any(bearings[i].keys, key->pattern))
            return policy_requires_any(policy, bearings[i].checks);
    return true;
}
