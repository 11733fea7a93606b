/* JSONPath, RFC 9535. */
#pragma once

#include "kontrak/data/value.h"

struct jsonpath;

/* On failure err has a cause that says where in the text, but no place. */
int jsonpath_parse(const struct jsonpath **out, struct arena *arena, struct bytes text, struct error *err);

/* Whether it has only single names and indexes, and so matches one node at most. */
bool jsonpath_is_singular(const struct jsonpath *path);

/* A list of the nodes that match. NULL if the work passed its limits, which is not the same as no match. */
const struct value *jsonpath_select(struct arena *arena, const struct jsonpath *path,
                                    const struct value *root);

/* `root` with each match replaced by `replacement`, or removed if that is NULL; `root` itself is unchanged.
 * A singular path adds the members that are missing on its way. NULL if there was nowhere to make the edit.
 */
const struct value *jsonpath_edit(struct arena *arena, const struct jsonpath *path, const struct value *root,
                                  const struct value *replacement);

/* The path of a member of `parent`: $.amount, or $['odd name']. */
const char *jsonpath_member(struct arena *arena, const char *parent, struct bytes name);
