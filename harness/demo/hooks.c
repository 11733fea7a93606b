/* The routes behind the contract's hooks. */
#include "parts.h"

#include <string.h>

/* The process lives on, and forgets what a real server would hold only in memory. */
struct response demo_restart(struct call *call)
{
    memset(call->demo->quotas, 0, sizeof call->demo->quotas);
    if (faulty(call, FAULT_VOLATILE_KEYS))
        json_object_clear(call->demo->keys);
    return (struct response){.status = 204};
}

struct response demo_fail_next(struct call *call)
{
    if (!demo_parse_body(call))
        return demo_refuse(call, PROBLEM_MALFORMED);

    const char *reference = text_at(call->json, "reference");

    if (!reference)
        return demo_invalid(call, "reference must be a string.");
    table_put(call->demo->planned_failures, reference, json_true());
    return (struct response){.status = 204};
}

bool demo_must_fail(const struct call *call, const char *reference)
{
    return reference && json_object_del(call->demo->planned_failures, reference) == 0;
}
