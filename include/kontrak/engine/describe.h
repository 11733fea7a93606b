/* A built-in check, in words and as YAML. */
#pragma once

#include "kontrak/engine/catalogue.h"

#include <jansson.h>

/* A new object with `id`, `title`, `level`, `does`, `why`, `fix`, `needs` and `answers`, all text. */
json_t *describe_check(const struct catalogue *catalogue, const struct value *check);

/* The check and the recordings that it uses, in the step language. */
int describe_as_yaml(struct bytes *out, struct arena *arena, const struct catalogue *catalogue,
                     const struct value *check, struct error *err);
