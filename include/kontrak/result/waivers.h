/* Failures that a contract accepts for a time. */
#pragma once

#include <jansson.h>

/* Waives what the result's `waivers` cover on the day that it `started`, and gives each its `status`. */
void waivers_apply(json_t *result);
