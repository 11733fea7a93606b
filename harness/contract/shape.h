/* The shapes of scenarios/shapes/, whose words the head of contract.yaml explains. */
#pragma once

#include "kontrak/data/regex.h"
#include "kontrak/data/value.h"

/* Reads the files, once. The other functions need that done. */
int shapes_load(struct error *err);

/* NULL if there is none. */
const struct value *shape_named(const char *name);
/* The shape that this one is made from, or NULL. */
const struct value *shape_base(const struct value *shape);
/* A word of the shape, or else of the nearest base that has it. */
const struct value *shape_get(const struct value *shape, const char *word);
bool shape_has(const struct value *shape, const char *word);
bool shape_is_mapping(const struct value *shape);

/* What the whole text of a scalar must match, or NULL. */
const struct regex *shape_pattern(const struct value *shape);
/* The shape of a mapping's member; NULL for an unknown key. */
const struct value *shape_member(const struct value *shape, const struct value *key);
/* Whether the value is a scalar, a list or a mapping as the shape wants. */
bool shape_admits(const struct value *shape, const struct value *value);
/* The alternative of `any` that admits the value; else the shape itself. */
const struct value *shape_choose(const struct value *shape, const struct value *value);
/* What a value must be, for a message. */
const char *shape_wants(struct arena *arena, const struct value *shape);

/* A node's name in messages, such as operations.pay or checks[0]. The root's is "". */
const char *where_member(struct arena *arena, const char *where, const struct value *key);
const char *where_item(struct arena *arena, const char *where, size_t index);
/* The items of a list as "a, b or c". */
const char *words_or(struct arena *arena, const struct value *words);
/* "Did you mean" among a list's items or a mapping's keys. */
const char *hint_among(struct arena *arena, const char *typed, const struct value *known);

/* Refuses the first unknown key in the tree, and looks at nothing else. */
int shape_check_keys(struct arena *arena, const struct value *tree, const struct value *shape,
                     const char *where, struct error *err);

/* `over` on top of `under`, which may be NULL. A null stays, so that it also hides what is inherited. */
const struct value *shape_merge(struct arena *arena, const struct value *under, const struct value *over,
                                const struct value *shape);
