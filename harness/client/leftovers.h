/* The record that leftovers.c keeps and cleanup.c works through. */
#pragma once

#include "kontrak/client/cleanup.h"

struct resource {
    const char *operation, *id;
    const struct intent *intent; /* what its `cleanup` needs; NULL if it has none */
    const char *problem;         /* why its last clean-up failed */
    bool is_due, is_gone;
};

struct leftovers {
    struct arena *arena;
    size_t noted_failures;
    struct resource *resources;
    size_t count;
    json_t *seen;       /* a set of resources */
    json_t *ids_by_ref; /* how many were returned */
    json_t *answered;   /* a set of writes, by their idempotency key, that returned an id */
    json_t *doubts;     /* by write: {operation, ref}, with a `count` if a probe raised the doubt */
};

/* Copies what is not gone. */
void leftovers_keep_rest(struct leftovers *into, const struct leftovers *part);
