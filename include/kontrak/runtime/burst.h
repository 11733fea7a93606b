/* A race may be turned away for its size alone, as by a cap on connections. */
#pragma once

#include "kontrak/runtime/case_run.h"

/* After a race of the actor's met gateway errors: sends as many requests with keys of their own. If those
 * meet them too, the errors are not held against the step, and later races are smaller. It then returns true.
 */
bool burst_rule_out_load(struct case_run *run, const struct actor *actor, enum role role, size_t errors,
                         size_t count);
