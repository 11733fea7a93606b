/* Showing that a refused request left its resource alone. */
#pragma once

#include "kontrak/runtime/actor.h"

/* Watches `read` until a late change, or a replica that lags, would have shown. It fails on a change that the
 * resource cannot have made by itself. `rival` is a request that succeeded beside the refused one, or NULL.
 */
int resource_stays(struct case_run *run, struct actor *actor, struct exchange *refused,
                   struct exchange *rival);
void resource_stays_traits(struct traits *traits, const struct intent_plan *intent);
