/* For the tests of reports, which run from the repository's root. The results and what they must look like
 * are in tests/unit/golden, and UPDATE_GOLDEN=1 rewrites the latter. */
#pragma once

#include "testing.h"

#include <jansson.h>

/* The result in NAME.json. */
json_t *sample(const char *name);
void assert_golden(const char *name, const char *text);

/* Puts `stranger` in the place of each value of the result in turn, and inspects the whole. */
void replace_each(json_t *result, json_t *stranger, void (*inspect)(const json_t *result));
