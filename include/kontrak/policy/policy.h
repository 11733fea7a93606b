/* What a verifier demands of a certified result. */
#pragma once

#include "kontrak/data/value.h"

#include <jansson.h>

struct policy {
    const struct value *layer;
    const struct value *required; /* a list of the ids that `require` matches */
    /* One of them is not of a group that the table of keys knows, so it may rest on any key. */
    bool rests_on_all;
};

/* Later files merge over earlier ones. Fails on a usage or file error. */
int policy_load(struct policy *out, struct arena *arena, const char *const *paths, size_t path_count,
                struct error *err);

/* These two append a sentence to `causes`, an array, for each reason to refuse the result. */
void policy_judge(json_t *causes, struct arena *arena, const struct policy *policy, const json_t *result);
void policy_judge_age(json_t *causes, struct arena *arena, const json_t *result, double max_age, double now);

/* An object with an array of the result's checks for each way in which a pass can say less than it seems to,
 * such as "waived". It lives as long as the arena. */
int result_weaknesses(json_t **out, struct arena *arena, const json_t *result, struct error *err);
