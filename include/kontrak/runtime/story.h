/* What the caller, the target and its dependencies did, in words and in order. */
#pragma once

#include "kontrak/runtime/actor.h"

/* From the actor's requests in the history, and the calls of its account. */
const char *story_of(struct arena *arena, const struct history *history, const struct actor *actor);
