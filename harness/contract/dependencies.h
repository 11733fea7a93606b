/* The rules for `dependencies` that a shape cannot state. */
#pragma once

#include "kontrak/data/value.h"

int dependencies_check(struct arena *arena, const struct value *root, struct error *err);
/* Refuses a name that is no DEPENDENCY.ROUTE. */
int dependencies_check_name(struct arena *arena, const struct value *root, const struct value *name,
                            struct error *err);
