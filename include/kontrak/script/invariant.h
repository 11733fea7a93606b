/* An operation's `invariants`, as a case with `history` has them for each of its intents. */
#pragma once

#include "kontrak/script/step.h"

struct invariant {
    const char *name;
    const struct intent_plan *intent;
    struct steps steps;
};

/* The probes that count how often the action took effect. */
struct probes probes_of_action(struct arena *arena, const struct contract *contract,
                               const struct value *operation, const struct value *action);
