/* jansson's values, owned by an arena. */
#pragma once

#include "kontrak/base/arena.h"

#include <jansson.h>

/* Takes a new value, which then lives as long as the arena. */
json_t *json_kept(struct arena *arena, json_t *json);
