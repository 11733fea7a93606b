/* All the schemas that speak of one value: a schema, what it refers to, and its branches. */
#pragma once

#include "kontrak/schema/schema.h"

struct facets {
    struct arena *arena;
    const struct schema **items;
    size_t count;
};

/* Follows $ref and allOf, and also anyOf, oneOf, then and else. `schema` may be NULL. */
void facets_add(struct facets *facets, const struct schema *schema);

struct facets facets_of_schema(struct arena *arena, const struct schema *schema);
struct facets facets_of_member(const struct facets *object, struct bytes name);
struct facets facets_of_item(const struct facets *array, size_t index);

/* The keyword's value in the first facet that has it, or NULL. */
const struct value *facets_keyword(const struct facets *facets, const char *keyword);
/* A list of the names under `required`, or under `properties`, in any facet. */
const struct value *facets_names(const struct facets *facets, const char *keyword);
/* Whether any facet names that `type`. */
bool facets_have_type(const struct facets *facets, const char *type);
