/* What a receiver's section says of its events. */
#pragma once

#include "kontrak/data/value.h"

static inline size_t receiver_state_count(const struct value *contract)
{
    return value_count(value_at(contract, "receiver.sequence"));
}

/* In seconds. */
double receiver_tolerance(const struct value *receiver);
