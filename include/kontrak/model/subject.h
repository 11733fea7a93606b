/* What a check is about: an operation, a section such as the receiver, or nothing but its own requests. */
#pragma once

#include "kontrak/data/value.h"

struct subject {
    const char *name;            /* of an operation */
    const struct value *section; /* may be NULL */
};
