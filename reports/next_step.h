/* The one or two contract keys that would turn on the most skipped checks. */
#pragma once

#include "kontrak/base/arena.h"

#include <jansson.h>

/* A sentence, or "" if no check lacks a key. */
const char *next_step_text(struct arena *arena, const json_t *result);
