/* A path with {parameters}. */
#pragma once

#include "kontrak/data/value.h"

/* With {} for each parameter, and no final slash or .json. */
const char *path_shape(struct arena *arena, struct bytes path);
/* Where the things are that a request to that shape makes: /vendors for /vendors/{} and /vendors/create. */
const char *path_collection(struct arena *arena, const char *shape);
/* What /v1/payments/{}/refunds makes may be under /v1/refunds. NULL if the shape has no parent. */
const char *path_without_parent(struct arena *arena, const char *shape);
/* What a shape is about, as in payment_link. */
const char *path_noun(struct arena *arena, const char *shape);
/* The names in its braces, in order. */
const struct value *path_names(struct arena *arena, const char *path);
const char *path_fill(struct arena *arena, const char *path, const struct value *values);
