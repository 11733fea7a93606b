/* The names that a template may use at one spot of a contract. */
#pragma once

#include "kontrak/data/template.h"

struct template_scope {
    const struct template_scope *outer;
    const struct value *names;     /* a shape's `late`, or NULL */
    const struct value *variables; /* a mapping whose keys are set during the run, or NULL */
};

const struct template_scope *
template_scope_with_names(struct arena *arena, const struct template_scope *outer, const struct value *names);
const struct template_scope *template_scope_with_keys(struct arena *arena, const struct template_scope *outer,
                                                      const struct value *map);
/* The names that a shape of scenarios/shapes/ has as `late`. */
const struct template_scope *template_scope_with_shape(struct arena *arena,
                                                       const struct template_scope *outer, const char *shape);
/* What an operation, or the receiver, captures. */
const struct template_scope *template_scope_with_section(struct arena *arena,
                                                         const struct template_scope *outer,
                                                         const struct value *section);

/* Refuses a name that is neither in scope nor in `variables` or the environment. *needs_run is set if the
 * tree uses one that has no value until the run. */
int template_scope_check(bool *needs_run, struct arena *arena, const struct value *tree,
                         const struct template_scope *scope, const struct scope *variables,
                         struct error *err);
