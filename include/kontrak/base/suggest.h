/* "Did you mean": offer each known name, then take the hint. */
#pragma once

#include "kontrak/base/arena.h"

struct suggestion {
    const char *typed;
    const char *best;
    size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *known);

/* `; did you mean "NAME"?`, or "" if nothing was near. */
const char *suggestion_hint(struct arena *arena, const struct suggestion *suggestion);
