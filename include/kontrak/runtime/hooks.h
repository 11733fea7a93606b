/* Running the contract's `hooks`. */
#pragma once

#include "kontrak/client/intent.h"

/* The context holds *out. */
int hook_run(struct exchange **out, struct case_context *context, const struct intent *intent,
             const char *name);
bool hook_can_drain(const struct run *run);
/* Does nothing if the contract has no `drain`. */
int hook_drain(struct case_context *context, const struct intent *intent);
