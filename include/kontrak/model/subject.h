/* What a check is about: an operation, a section such as the receiver, or nothing but its own requests. */
#pragma once

#include "kontrak/data/value.h"

struct subject {
    const char *name;            /* of an operation */
    const struct value *section; /* may be NULL */
};

/* Whether ids and statuses are taken at their word where no probe can tell. */
static inline bool section_is_trusted(const struct value *contract, const struct value *section)
{
    const struct value *own = value_get(section, "trust_responses");

    return value_is_true(own ? own : value_get(contract, "trust_responses"));
}
