/* Reading an OpenAPI document: its references, endpoints, parameters and schemas. */
#pragma once

#include "kontrak/schema/facets.h"
#include "path.h"

/* A value and where it is. One that is absent has no value, and neither have its children. */
struct node {
    const struct value *value;
    const char *file, *pointer;
};

struct endpoint {
    const char *method, *path;
    const char *shape; /* the path with {} for each parameter, and no final slash */
    const char *noun;  /* what the path is about, as in payment_link */
    struct node item, node;
    /* Set by rank_endpoints(). Only one that could create something has a name. */
    const char *name;
    bool creates;
    bool takes_name; /* the caller names what it makes, in the last part of the path */
    bool is_step;    /* it may only move its parent on, as /orders/{id}/capture does */
    int score;
};

struct openapi {
    struct arena *arena;
    struct node root;
    struct value *files; /* by path */
    struct schema_library *schemas;
    struct endpoint *endpoints;
    size_t endpoint_count;
    bool is_swagger;             /* version 2.0 */
    const struct value *servers; /* the top-level ones, as OpenAPI 3 writes them */
    bool places_security;        /* some part of it says which scheme it needs */
    /* Reading goes on past a broken part. The first is kept here until someone takes it. */
    const struct error *fault;
    /* Once the allowance is spent, every node is absent and no draft may be made. */
    size_t spent;
    const struct error *exhaustion;
};

int openapi_open(struct openapi *api, struct arena *arena, const char *path, struct error *err);
void openapi_fault(struct openapi *api, const struct value *where, const char *format, ...) PRINTF_LIKE(3, 4);
const struct error *openapi_take_fault(struct openapi *api);
/* In bytes kept or steps taken. False if that is more than a document may cost. */
bool openapi_spend(struct openapi *api, size_t amount, const struct value *where);

/* A member or an item, with any $ref followed. */
struct node node_get(struct openapi *api, struct node parent, const char *key);
struct node node_item(struct openapi *api, struct node list, size_t index);
/* "" if there is none. */
const char *node_text(struct node node, const char *key);

/* Call it once the document is open. */
void endpoints_read(struct openapi *api);

const struct endpoint *endpoint_find(const struct openapi *api, const char *method, const char *shape);
/* The endpoint about one of the things that `maker` makes, or NULL. */
const struct endpoint *endpoint_of_item(const struct openapi *api, const char *method,
                                        const struct endpoint *maker);
struct node security_schemes(struct openapi *api);
/* The security requirements that apply, as a list; NULL if there are none. */
const struct value *endpoint_security(const struct openapi *api, const struct endpoint *endpoint);
bool endpoint_is_public(const struct openapi *api, const struct endpoint *endpoint);
bool endpoint_has_status(const struct endpoint *endpoint, const char *status);

struct nodes {
    struct node *items;
    size_t count;
};

/* Its own, then those of its path that it does not replace. */
struct nodes endpoint_parameters(struct openapi *api, const struct endpoint *endpoint);
/* Those whose status starts with one of the characters. */
struct nodes endpoint_responses(struct openapi *api, const struct endpoint *endpoint, const char *classes);

/* What a request body, a response or a parameter holds. */
struct content {
    struct node node; /* has the schema and the examples; absent if it is neither JSON nor a form */
    const char *type;
    bool is_form, is_multipart, is_foreign;
    const struct schema *schema; /* NULL if it has none, or none that loads even when repaired */
    const char *pointer;         /* to the schema, in node.file; NULL if a contract cannot refer to it */
    const struct error *fault;   /* why it does not load as it is written */
};

struct content content_of(struct openapi *api, struct node holder);
/* A body of a type that cannot be drafted sets is_foreign. */
struct content content_of_request(struct openapi *api, const struct endpoint *endpoint);
struct content content_of_parameter(struct openapi *api, struct node parameter);
struct facets facets_of_parameter(struct openapi *api, struct node parameter);
/* From each example's name, or "", to its value. */
const struct value *content_examples(struct openapi *api, const struct content *content);

/* repair.c. NULL if that does not load either. */
const struct schema *schema_repaired(struct openapi *api, struct node schema);

struct field {
    const char *path; /* a JSONPath; NULL if there is no such field */
    struct facets facets;
    bool is_optional; /* it, or a parent, is missing from a list of what is required */
};

/* The whole of a response, by its schema or else by its example. */
struct field field_of_response(struct openapi *api, struct node response);
/* Follows folded names joined by dots, where 0 is a list's first item. */
struct field field_at(struct field from, const char *names);
