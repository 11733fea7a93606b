#include "kontrak/runtime/hooks.h"

#include "kontrak/client/action.h"
#include "kontrak/client/identity.h"

#include <string.h>

int hook_run(struct exchange **out, struct case_context *context, const struct intent *intent,
             const char *name)
{
    struct outgoing outgoing = {.role = ROLE_HOOK,
                                .label = name,
                                .request = value_get(value_get(context->run->contract, "hooks"), name),
                                .intent = intent};
    int rc = action_run(out, context, &outgoing);

    if (strcmp(name, "restart") == 0 || strcmp(name, "crash") == 0) {
        http_forget_connections(context->run->http);
        identities_forget_tokens(context->run);
    }
    if (rc < 0)
        context->finding.message =
            arena_printf(context->arena, "hooks.%s: %s", name, context->finding.message);
    return rc;
}

bool hook_can_drain(const struct run *run)
{
    return value_at(run->contract, "hooks.drain") != NULL;
}

int hook_drain(struct case_context *context, const struct intent *intent)
{
    struct exchange *exchange;

    return hook_can_drain(context->run) ? hook_run(&exchange, context, intent, "drain") : 0;
}
