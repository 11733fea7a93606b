/* Some checks pass over an operation that lacks a key, and a partner could leave it off the broken one. */
#include "parts.h"

#include "kontrak/model/dependency.h"

static bool has_read(struct arena *arena, const struct value *operation)
{
    (void)arena;
    return value_is(value_get(operation, "read"), VALUE_MAP);
}

static bool has_rollback(struct arena *arena, const struct value *operation)
{
    (void)arena;
    return value_is(value_get(operation, "rollback"), VALUE_MAP);
}

static bool counts_calls(struct arena *arena, const struct value *section)
{
    return dependency_routes_probed(arena, section)->count > 0;
}

static const struct need {
    const char *checks, *what;
    bool (*is_met)(struct arena *arena, const struct value *operation);
} needs[] = {
    {"auth.isolation", "read", has_read},
    {"errors.not-found", "read", has_read},
    {"rollback.*", "rollback", has_rollback},
    {"dependency.*", "probe of a dependency", counts_calls},
};

/* A policy that meets the need somewhere has said which subjects it means. */
static bool policy_chooses(const struct review *review, const struct need *need)
{
    FOR_MEMBERS (operation, value_get(review->policy->layer, "operations"))
        if (need->is_met(review->arena, operation->value))
            return true;
    return need->is_met(review->arena, value_get(review->policy->layer, "receiver"));
}

void review_subjects(const struct review *review)
{
    for (const struct need *need = needs; need < needs + COUNT_OF(needs); need++) {
        if (!policy_requires_any(review->policy, need->checks) || policy_chooses(review, need))
            continue;
        FOR_MEMBERS (named, value_get(review->policy->layer, "operations")) {
            const struct value *found =
                value_get(value_get(review->contract, "operations"), named->key->text);

            if (found && !need->is_met(review->arena, found))
                review_refuse(review, "%s is required, but passed over %s, which has no %s", need->checks,
                              named->key->text, need->what);
        }
    }
}
