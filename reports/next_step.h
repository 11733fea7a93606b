/* What to do next: clear what blocks checks, or add the keys that would turn on the most. */
#pragma once

#include "kontrak/base/arena.h"

#include <jansson.h>

/* A sentence, or "" if there is nothing to suggest. */
const char *next_step_text(struct arena *arena, const json_t *result);
