/* A quota for each tenant, over a window that opens with its first request. */
#include "parts.h"

#include "kontrak/base/clock.h"

enum { LIMIT = 30, LOOSE_LIMIT = 75, WINDOW_SECONDS = 1, LOCKOUT_SECONDS = 2 };

static void tell_quota(const struct call *call, unsigned limit, unsigned asked)
{
    long remaining = (long)limit - (long)asked;

    if (remaining < 0 && !faulty(call, FAULT_NEGATIVE_REMAINING))
        remaining = 0;
    demo_add_header(call, "X-RateLimit-Limit", arena_printf(call->arena, "%u", limit));
    demo_add_header(call, "X-RateLimit-Remaining", arena_printf(call->arena, "%ld", remaining));
}

bool demo_admit(const struct call *call)
{
    struct quota *quota = &call->demo->quotas[faulty(call, FAULT_SHARED_LIMIT) ? TENANT_MAIN : call->tenant];
    unsigned limit = faulty(call, FAULT_LOOSE_LIMIT) ? LOOSE_LIMIT : LIMIT;
    double now = clock_monotonic();

    if (faulty(call, FAULT_TRUSTS_FORWARDED) && demo_header(call, "X-Forwarded-For"))
        return true;
    if (now >= quota->ends)
        *quota = (struct quota){.ends = now + WINDOW_SECONDS};
    if (quota->asked == limit && faulty(call, FAULT_LOCKOUT))
        quota->ends = now + LOCKOUT_SECONDS;
    tell_quota(call, limit, ++quota->asked);
    return quota->asked <= limit || faulty(call, FAULT_NO_LIMIT);
}

struct response demo_throttle(struct call *call)
{
    if (!faulty(call, FAULT_NO_RETRY_AFTER))
        demo_add_header(call, "Retry-After", arena_printf(call->arena, "%d", WINDOW_SECONDS));
    return demo_refuse(call, PROBLEM_LIMITED);
}
