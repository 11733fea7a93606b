/* Unguessable text and numbers. */
#pragma once

#include "kontrak/base/arena.h"

/* From 0 to `bound` - 1. */
size_t random_below(size_t bound);
char *random_from(struct arena *arena, const char *alphabet, size_t length);
char *random_alphanumeric(struct arena *arena, size_t length);
char *random_uuid(struct arena *arena);
