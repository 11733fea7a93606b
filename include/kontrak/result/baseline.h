/* An earlier result, whose findings do not fail this one. */
#pragma once

#include "kontrak/base/error.h"

#include <jansson.h>

/* What a stored result gives as a baseline. It lives as long as the arena. */
const json_t *baseline_from_result(struct arena *arena, const json_t *earlier);

/* Waives what the baseline knows, in place of any that the result had, and concludes the result again. */
void baseline_apply(json_t *result, const json_t *baseline);

/* Gives each check that a baseline waived its own verdict back. The run's verdict stays as it was. */
void baseline_lift(json_t *result);
