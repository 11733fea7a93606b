/* Which of the contract's outcomes a response is. */
#pragma once

#include "kontrak/runtime/actor.h"
#include "kontrak/script/request_step.h"

/* A success or a replay. */
bool attempt_is_admitted(const struct attempt *attempt, const struct value *contract);
/* Whether it is any of the set. Ask before the actor has absorbed it. */
bool attempt_is(const struct attempt *attempt, unsigned outcomes, const struct value *contract);
/* Fails the finding, with what was wanted and what came. */
int attempt_fail(struct case_context *context, const struct attempt *attempt, unsigned outcomes);
