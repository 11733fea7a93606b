/* hook: one of the contract's `hooks`. */
#include "step.h"

#include "kontrak/client/action.h"
#include "kontrak/client/identity.h"

#include <string.h>

int hook_run(struct step *step, const char *name)
{
    struct run *run = step->context->run;
    struct outgoing outgoing = {.role = ROLE_HOOK,
                                .label = name,
                                .request = value_get(value_get(run->contract, "hooks"), name),
                                .intent = step->actor->intent};
    struct exchange *exchange;

    if (!outgoing.request)
        return 0;
    int rc = action_run(&exchange, step->context, &outgoing);

    if (strcmp(name, "restart") == 0) {
        http_forget_connections(run->http);
        identities_forget_tokens(run);
    }
    if (rc < 0)
        step->context->finding.message =
            arena_printf(step->context->arena, "hooks.%s: %s", name, step->context->finding.message);
    else if (strcmp(name, "drain") != 0)
        recording_add(&step->stage->recording, (struct entry){.exchange = exchange});
    return rc;
}

int step_hook(struct step *step)
{
    return hook_run(step, step_text(step, "hook"));
}
