/* Values that fit a schema. None of their strings is a template. */
#pragma once

#include "kontrak/schema/facets.h"

/* The text of a string about which the schema says nothing. */
#define SAMPLE_TEXT "example"
/* RFC 2606 keeps it from ever resolving. */
#define SAMPLE_HOST "example.invalid"

/* It may still miss a hard schema, and is NULL if nothing could be made. `name` is that of its field. */
const struct value *sample_of(struct arena *arena, const struct schema *schema, const char *name);
/* A value of the document's own; NULL if it is too large for a contract. */
const struct value *sample_copy(struct arena *arena, const struct value *example);
bool sample_fits(struct arena *arena, const struct schema *schema, const struct value *value);

/* Whether it fits the first of the facets, which refers to the others. True if there is none. */
bool sample_suits(const struct facets *facets, const struct value *value);

/* Lists of values to try, the likeliest first. Each `serial` gives other ones. */
const struct value *sample_strings(const struct facets *facets, const char *name, size_t serial);
const struct value *sample_numbers(const struct facets *facets, const char *name, size_t serial);
/* The least numbers from `wanted` up that the bounds and multipleOf might allow. */
const struct value *sample_least_numbers(const struct facets *facets, double wanted);
bool is_amount_name(struct arena *arena, const char *name);

/* A text that the pattern probably matches, `stretch` characters over the shortest; or NULL. */
const char *sample_pattern(struct arena *arena, const char *pattern, size_t stretch);
