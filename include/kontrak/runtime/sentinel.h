/* To show that nothing more happens, a built-in check sends one more ordinary request and waits for its
 * effect, so that anything queued before it has been handled. */
#pragma once

#include "kontrak/runtime/actor.h"

/* For an intent like the actor's, until each probe shows it; with no probes, until `read` does. Cases that
 * ask at about the same time share one. */
int sentinel_request(struct case_run *run, const struct actor *like, struct probes probes);
