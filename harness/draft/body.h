/* A request's body, and the fields in it that the draft gives a meaning. */
#pragma once

#include "openapi.h"

/* A member that the body has, or that its schema would let it have. */
struct spot {
    const char *path, *name, *folded;
    const struct value *value; /* NULL if the body leaves it out */
    struct facets facets;
    size_t depth;
};

struct body {
    struct arena *arena;
    struct content content;
    const struct value *value; /* NULL if the request has none */
    const char *example;       /* the name of the one that it came from, "" for the only one, or NULL */
    struct spot *spots;        /* of the body as body_find_spots() saw it, the shallow ones first */
    size_t spot_count;
    struct value *stand_ins;             /* what each variable in it is taken to hold */
    struct value *environment_stand_ins; /* the same for a template that reads the environment, by its text */
    bool *is_too_hard;                   /* the validator ran into its limits, so no more edits are tried */
    const struct spot *ref;              /* where ${ref} is, or NULL */
};

/* The first example that fits the schema; else a value made from the schema; else whatever there is. */
struct body body_make(struct openapi *api, const struct endpoint *endpoint);
struct facets body_facets(const struct body *body);
void body_find_spots(struct body *body);
/* Sets the member unless that spoils the fit. */
bool body_try(struct body *body, const struct spot *spot, const struct value *value);
/* Why it does not fit its schema, or NULL if it does. */
const char *body_misfit(const struct body *body);

bool spot_is_taken(const struct body *body, const struct spot *spot);
void body_place_ref(struct body *body);
/* A mapping from a JSONPath to another valid value, or NULL. `is_capped`: a larger amount may be refused. */
const struct value *body_variation(const struct body *body, bool is_capped);
/* Whether every ${ref} fits the schema. */
bool ref_fits(struct arena *arena, const struct schema *schema);
