/* A quota for each tenant, over a window that opens with its first request. */
#include "parts.h"

#include "kontrak/base/clock.h"

enum { LIMIT = 30, LOOSE_LIMIT = 75, WINDOW_SECONDS = 1, LOCKOUT_SECONDS = 2 };

bool demo_admit(const struct call *call)
{
    struct quota *quota = &call->demo->quotas[faulty(call, FAULT_SHARED_LIMIT) ? TENANT_MAIN : call->tenant];
    unsigned limit = faulty(call, FAULT_LOOSE_LIMIT) ? LOOSE_LIMIT : LIMIT;
    double now = clock_monotonic();

    if (now >= quota->ends)
        *quota = (struct quota){.ends = now + WINDOW_SECONDS};
    if (quota->asked == limit && faulty(call, FAULT_LOCKOUT))
        quota->ends = now + LOCKOUT_SECONDS;
    return quota->asked++ < limit || faulty(call, FAULT_NO_LIMIT);
}

struct response demo_throttle(struct call *call)
{
    if (!faulty(call, FAULT_NO_RETRY_AFTER))
        demo_add_header(call, "Retry-After", arena_printf(call->arena, "%d", WINDOW_SECONDS));
    return demo_refuse(call, PROBLEM_LIMITED);
}
