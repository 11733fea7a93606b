/* Doing many things of one step side by side. */
#pragma once

#include "kontrak/client/run.h"

typedef int fan_function(struct case_context *context, size_t index, void *argument);

/* Calls `function` for each index, `width` at a time, until one returns other than 0. Fails if one did. */
int fan_out(struct case_context *context, size_t count, size_t width, fan_function *function, void *argument);
