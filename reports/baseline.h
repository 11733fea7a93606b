/* What reports say of a result's baseline. */
#pragma once

#include "findings.h"

/* A line each for what is new, known, fixed and so on, up to one whose label is NULL. Each names at most
 * `most_named` checks. There are none without a baseline. */
const struct detail *baseline_details(struct arena *arena, const json_t *result, size_t most_named);

/* Such as "baseline: 1 new, 2 known, 0 fixed", or "". */
const char *baseline_summary(struct arena *arena, const json_t *result);
