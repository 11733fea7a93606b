/* Which checks a run takes on, and at what level: --only, --skip, --failed, --shard, `levels` and `require`.
 */
#pragma once

#include "kontrak/engine/plan.h"

bool globs_match(const struct value *globs, const char *id);

/* Gives the checks their levels. Refuses a glob that matches none, since a typo must not open a gate. */
int gates_apply(struct value *checks, const struct plan *plan, struct error *err);

/* Why the check is left out, or NULL. */
const char *gates_exclusion(const struct plan *plan, const struct value *check, const char *subject);

/* Such as "lifecycle", if the job lacks a key that the user set to `false`. Otherwise NULL. */
const char *gates_key_turned_off(struct arena *arena, const struct plan *plan, const struct job *job);

/* Once the jobs are known: refuses an --only, a --skip or a --failed that names what is none of them. */
int gates_check_selection(const struct plan *plan, struct error *err);

/* Skips the jobs of the other shards. Every shard deals them out in the same way. */
void gates_take_shard(struct plan *plan);

/* False only for a skip that neither a key nor another selection would turn on. */
bool job_applies(const struct job *job);

/* The entries of `require` that also want their checks that do not apply: a plain id, and a glob under which
 * none applies, as when the group's section was deleted. */
const struct value *gates_required_in_full(struct arena *arena, const struct plan *plan);
