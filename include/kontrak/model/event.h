/* What a receiver's section says of its events. */
#pragma once

#include "kontrak/data/value.h"

/* The json or the form of an `event`. */
const struct value *event_fields(const struct value *event);

/* In seconds. */
double receiver_tolerance(const struct value *receiver);
/* Whether the contract gives it, and does not leave it to the default. */
bool receiver_states_tolerance(const struct value *receiver);
