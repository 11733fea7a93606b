/* application/x-www-form-urlencoded, nested as a[b]= and a[0]=. */
#pragma once

#include "kontrak/data/value.h"

/* A null is an empty value. With `odd`, the same fields get needless percent escapes. */
void form_write(struct buffer *out, const struct value *map, bool odd);

/* A map whose scalars are all strings. Any bytes give one. */
const struct value *form_read(struct arena *arena, struct bytes text);
