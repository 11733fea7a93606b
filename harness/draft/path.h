/* A path with {parameters}. */
#pragma once

#include "kontrak/data/value.h"

/* With {} for each parameter, and no final slash. */
const char *path_shape(struct arena *arena, struct bytes path);
/* The names in its braces, in order. */
const struct value *path_names(struct arena *arena, const char *path);
const char *path_fill(struct arena *arena, const char *path, const struct value *values);
