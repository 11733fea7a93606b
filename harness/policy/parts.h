/* What the files of this folder share. */
#pragma once

#include "kontrak/contract/layer.h"
#include "kontrak/policy/policy.h"

/* What a partner may do with a key. */
enum freedom {
    FREEDOM_NONE,  /* it is the policy's value, or else the default */
    FREEDOM_RAISE, /* it is at least that */
    FREEDOM_ADD,   /* it is the policy's value, or else any */
    FREEDOM_ANY,
};

enum freedom key_freedom(const struct layer_key *key);
bool key_bears_on_policy(const struct layer_key *key, const struct policy *policy);
/* Whether key_bears_on_policy() knows which keys such a built-in check rests on. */
bool check_group_is_known(const char *id);
/* `globs` has spaces between them. */
bool policy_requires_any(const struct policy *policy, const char *globs);
bool matches_any(const char *globs, const char *text);

struct review {
    struct arena *arena;
    const struct policy *policy;
    const json_t *result;
    const struct value *contract;
    struct layer_keys keys;
    json_t *causes;
};

void review_refuse(const struct review *review, const char *format, ...) PRINTF_LIKE(2, 3);
/* `wanted` is the policy's, and `found` the certified contract's. */
bool review_is_same(const struct review *review, const struct value *wanted, const struct value *found);
void review_verdicts(const struct review *review);
void review_subjects(const struct review *review);
void review_keys(const struct review *review);
void review_variables(const struct review *review);

bool check_rests_on_responses(const json_t *check);
