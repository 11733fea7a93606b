/* Values that are well formed but stand for nothing. */
#pragma once

#include "kontrak/data/value.h"

/* An id with the type, prefix and alphabet of a real one. */
const struct value *lookalike_id(struct arena *arena, const struct value *id);
