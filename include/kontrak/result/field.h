/* Reading the objects of a result. Any field may be absent, or of the wrong type. */
#pragma once

#include "kontrak/base/arena.h"

#include <jansson.h>
#include <stdbool.h>

/* "" if there is no such string. */
const char *field_text(const json_t *object, const char *key);
bool field_is(const json_t *object, const char *key, const char *text);
/* 0 if there is no such number. */
double field_number(const json_t *object, const char *key);

/* Its id and subject, which no other check of a result has. */
const char *check_key(struct arena *arena, const json_t *check);

/* Of its evidence, the decisive one or else the last; or NULL. The exchanges are in the order of their ids.
 */
const json_t *check_exchange(const json_t *result, const json_t *check);
