/* A sender's attempts in a history. Those of one event share a `ref`. */
#pragma once

#include "kontrak/model/history.h"

/* The same event's previous attempt, or NULL. */
const struct move *attempt_before(const struct history *history, const struct move *attempt);
/* Seconds since the same event's first attempt. */
double attempt_age(const struct history *history, const struct move *attempt);
/* Whether it came after a `within` that the contract states. The default is no promise of the sender's. */
bool attempt_is_overdue(const struct history *history, const struct move *attempt, const struct value *retry);
