/* An outcome for a refusal must not let a success, or any crash, count as one. */
#pragma once

#include "kontrak/data/value.h"

int refusals_check(struct arena *arena, const struct value *root, struct error *err);
