/* What a receiver's section says of its events. */
#pragma once

#include "kontrak/data/value.h"

/* In seconds. */
double receiver_tolerance(const struct value *receiver);
