/* The results of one contract's shards, as one. */
#pragma once

#include "kontrak/base/error.h"

#include <jansson.h>

struct named_result {
    const char *name;
    json_t *result; /* from stored_result(); the merge changes it */
};

/* On success the caller owns *out. A lone result that is no shard stays as it is. */
int results_merge(json_t **out, const struct named_result *parts, size_t count, struct error *err);
