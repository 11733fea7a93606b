/* What the caller, the target and its dependencies did, in order. */
#pragma once

#include "kontrak/runtime/actor.h"

struct story {
    const char *text;
    const struct value *figure; /* the result's `story`, which reports draw */
};

/* From the actor's requests in the history, and the calls of its account. */
struct story story_of(struct arena *arena, const struct history *history, const struct actor *actor);
