/* Files that need not make a whole contract, and how a whole one differs from them. The environment is never
 * read, so that they mean the same on every machine. */
#pragma once

#include "kontrak/data/value.h"

/* Merged over their preset and checked, with no default but those inside a value. A setting is filled in from
 * `vars`, or is null if they do not give it. */
int layer_load(const struct value **out, struct arena *arena, const char *const *paths, size_t path_count,
               struct error *err);

/* Adds a key to `names` for each name in the tree's templates, and in the variables that those lead to. */
void layer_add_names(struct arena *arena, struct value *names, const struct value *tree,
                     const struct value *layer);
/* NULL if the tree needs more than the layer's `vars`. */
const struct value *layer_fill(struct arena *arena, const struct value *tree, const struct value *layer);

/* A value that layers replace whole, or a section that is off or absent. */
struct layer_key {
    const char *where;   /* such as operations.pay.success */
    const char *pattern; /* the same with _ for each name that a user chose: operations._.success */
    const struct value *name;
    /* What the layer has, the default, and what the contract has. Each may be NULL. */
    const struct value *set, *fallback, *found;
    bool is_duration;
};

struct layer_keys {
    struct layer_key *items;
    size_t count;
};

/* Each key of either, side by side. `contract` is a result's: it is not trusted to have any shape. */
struct layer_keys layer_pair(struct arena *arena, const struct value *layer, const struct value *contract);

/* The first schema in the layer's value for that key that reads a file, or NULL. */
const struct value *layer_schema_in_file(struct arena *arena, const struct value *tree);
