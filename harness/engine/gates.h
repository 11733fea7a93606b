/* Which checks a run takes on, and at what level: --only, --skip, --shard, `levels` and `require`. */
#pragma once

#include "kontrak/engine/plan.h"

bool globs_match(const struct value *globs, const char *id);

/* Gives the checks their levels. Refuses a glob that matches none, since a typo must not open a gate. */
int gates_apply(struct value *checks, const struct plan *plan, struct error *err);

/* Why the check is left out, or NULL. */
const char *gates_exclusion(const struct plan *plan, const struct value *check);

/* Skips the jobs of the other shards. Every shard deals them out in the same way. */
void gates_take_shard(struct plan *plan);
