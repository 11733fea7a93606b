/* Failures that a contract accepts for a time. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

/* Whether its `until` is before the day of that RFC 3339 time. */
bool waiver_has_expired(const json_t *waiver, const char *now);

/* Makes a broken check `waived`, unless it is already. */
void waiver_grant(json_t *check, const json_t *waiver);

/* Waives what the result's `waivers` cover on the day that it `started`, and gives each its `status`. */
void waivers_apply(json_t *result);
