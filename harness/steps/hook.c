/* hook: one of the contract's `hooks`. */
#include "step.h"

#include "kontrak/traffic/action.h"
#include "kontrak/traffic/identity.h"

#include <string.h>

int hook_run(struct step *step, const char *name)
{
    struct target *target = step->lane->target;
    struct outgoing outgoing = {.role = ROLE_HOOK,
                                .label = name,
                                .request = value_get(value_get(target->contract, "hooks"), name),
                                .intent = step->actor->intent};
    struct exchange *exchange;

    if (!outgoing.request)
        return 0;
    int rc = action_run(&exchange, step->lane, &outgoing);

    if (strcmp(name, "restart") == 0) {
        http_forget_connections(target->http);
        identities_forget_tokens(target);
    }
    if (rc < 0)
        step->lane->finding.message =
            arena_printf(step->lane->arena, "hooks.%s: %s", name, step->lane->finding.message);
    else if (strcmp(name, "drain") != 0)
        recording_add(&step->stage->recording, (struct entry){.exchange = exchange});
    return rc;
}

int step_hook(struct step *step)
{
    return hook_run(step, step_text(step, "hook"));
}
