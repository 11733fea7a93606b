/* Reading a result, for every renderer. Any field may be absent, or of the wrong type. */
#pragma once

#include "kontrak/base/buffer.h"
#include "kontrak/base/kept.h"
#include "kontrak/result/field.h"

/* One that is absent or unknown reads as "inconclusive", never as a pass. */
const char *verdict_of(const json_t *check_or_result);
size_t result_count(const json_t *result, const char *verdict);
size_t result_count_waivers(const json_t *result, const char *status);
bool result_judged_nothing(const json_t *result);

/* Such as "rate" for rate.enforced. */
const char *check_group(struct arena *arena, const json_t *check);
/* Such as "api.yaml:14", or "". */
const char *check_source(struct arena *arena, const json_t *check);
/* An exchange's id as the key of an object; "" if it is no number. */
const char *exchange_key(struct arena *arena, const json_t *id);
bool exchange_is_command(const json_t *exchange);
/* Of an exchange that has no `error`: such as "201", or "exit 0" for a command. */
const char *exchange_status(struct arena *arena, const json_t *exchange);
/* Such as "#42 POST http://localhost/payments -> 201 {...}", or "" for NULL. */
const char *exchange_summary(struct arena *arena, const json_t *exchange);

/* `key_of` gives a check's group, or NULL to leave it out. */
typedef const char *group_key(struct arena *arena, const json_t *check);

/* An object with an array of checks for each key, in the order first seen. It lives as long as the arena. */
json_t *checks_grouped(struct arena *arena, const json_t *checks, group_key *key_of);
/* The different values of a field, joined by commas. */
const char *checks_joined(struct arena *arena, const json_t *checks, const char *key);

/* Such as "1 check" or "2 checks". */
const char *count_text(struct arena *arena, double count, const char *noun);
/* "" if the text is. */
const char *prefixed(struct arena *arena, const char *prefix, const char *text);
/* Adds the clause unless it is empty, after the separator unless it is the first. */
void add_clause(struct buffer *out, const char *separator, const char *clause);
