/* The names that a template may use at one spot of a contract. */
#pragma once

#include "kontrak/data/template.h"

struct reach {
    const struct reach *outer;
    const struct value *names;     /* a shape's `late`, or NULL */
    const struct value *variables; /* a mapping whose keys are set during the run, or NULL */
};

const struct reach *reach_with_names(struct arena *arena, const struct reach *outer,
                                     const struct value *names);
const struct reach *reach_with_keys(struct arena *arena, const struct reach *outer, const struct value *map);

/* Refuses a name that is neither in reach nor in `variables` or the environment. *needs_run is set if the
 * tree uses one that has no value until the run. */
int reach_check(bool *needs_run, struct arena *arena, const struct value *tree, const struct reach *reach,
                const struct scope *variables, struct error *err);
