/* A request's body, and the fields in it that the draft gives a meaning. */
#pragma once

#include "openapi.h"

/* A member that the body has, or that its schema would let it have. */
struct spot {
    const char *path, *name, *folded;
    const struct value *value; /* NULL if the body leaves it out */
    struct facets facets;
    size_t depth;
    const char *names;           /* as field_at() takes them */
    bool is_own;                 /* of the resource itself: at the top, or in a wrapper such as `data` */
    bool is_id;                  /* the resource is known by it */
    bool is_listed, is_filtered; /* a list shows it, and can also be asked for it */
};

struct body {
    struct arena *arena;
    const char *noun; /* folded; what the request makes */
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

/* One that has no schema. */
struct body body_new(struct arena *arena, const char *noun);
/* Leaves a fault if there can be no body for it. */
void body_check(struct openapi *api, const struct endpoint *endpoint, const struct content *content);
/* The first example that fits the schema; else a value made from the schema; else whatever there is. */
struct body body_make(struct openapi *api, const struct endpoint *endpoint);
struct facets body_facets(const struct body *body);
/* Whether that member of a multipart body is a file. */
bool body_takes_file(const struct body *body, const struct value *name);
void body_find_spots(struct body *body);
/* Sets the member unless that spoils the fit. */
bool body_try(struct body *body, const struct spot *spot, const struct value *value);
/* Why it does not fit its schema, or NULL if it does. */
const char *body_misfit(const struct body *body);

/* The value of the resource's own member of that name, in any spelling; or NULL. */
const struct value *body_member(const struct body *body, const char *name);
/* Without a first name that only wraps the resource, as in data.title or invoice.title. */
const char *names_unwrapped(struct arena *arena, const char *names, const char *noun);

/* What the body has there after its edits, or NULL. */
const struct value *spot_now(const struct body *body, const struct spot *spot);
bool spot_is_taken(const struct body *body, const struct spot *spot);
void body_place_ref(struct body *body);
/* A mapping from a JSONPath to another valid value, or NULL. `is_capped`: a larger amount may be refused. */
const struct value *body_variation(const struct body *body, bool is_capped);
/* Whether every ${ref} fits the schema. */
bool ref_fits(struct arena *arena, const struct schema *schema);
