/* Values of a field's own type that lie just outside what its schema allows. */
#pragma once

#include "kontrak/schema/facets.h"

/* A map from what is wrong to the value. They stay close to `plain`, which may be NULL, so that each breaks
 * one keyword and no other check of the target's hides the lack of that one. */
const struct value *out_of_range_values(const struct facets *facets, const struct value *plain);
