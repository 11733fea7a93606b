/* JSON Schema 2020-12, also as OpenAPI 3.0 spells it. Nothing is fetched from the network. */
#pragma once

#include "kontrak/data/matcher.h"

struct schema;

/* The files that schemas come from. Each is read once. */
struct schema_library;

struct schema_library *schema_library_new(struct arena *arena);
/* Makes `format` a mere annotation, as the standard has it, in what is loaded from now on. */
void schema_library_ignore_formats(struct schema_library *library);

/* A list of what each file that has been read holds. `library` may be NULL. */
const struct value *schema_library_files(struct arena *arena, const struct schema_library *library);

/* `written` is a schema, or a string "file#/pointer" whose file is relative to the one that has the string.
 */
int schema_load(const struct schema **out, struct schema_library *library, const struct value *written,
                struct error *err);

/* The schema that the contract's loader found at this node of a contract; NULL for any other node. */
const struct schema *schema_of(const struct value *node);

struct violation {
    const char *where;   /* in the value, as a JSONPath */
    const char *keyword; /* such as "required" */
    const char *source;  /* in the schema, as file#/pointer */
    const char *expected, *actual;
};

/* Fills in *out unless the value fits. */
enum match schema_validate(struct violation *out, struct arena *arena, const struct schema *schema,
                           const struct value *value);

/* The same for a body. As in OpenAPI, a request need not have a readOnly member, nor a response a writeOnly
 * one. */
enum direction { DIRECTION_NONE, DIRECTION_REQUEST, DIRECTION_RESPONSE };
enum match schema_validate_body(struct violation *out, struct arena *arena, const struct schema *schema,
                                const struct value *body, enum direction direction);

/* One sentence with the place in the value, the keyword and the place in the schema. */
const char *violation_describe(struct arena *arena, const struct violation *violation);

/* For walking a schema. Its keywords as written: a map, or a boolean. */
const struct value *schema_keywords(const struct schema *schema);
/* The schema for a node right under one of its keywords, such as a member of `properties`; else NULL. */
const struct schema *schema_child(const struct schema *schema, const struct value *node);
/* What its $ref or $dynamicRef names, or NULL. */
const struct schema *schema_referent(const struct schema *schema);
/* As file#/pointer. */
const char *schema_source(struct arena *arena, const struct schema *schema);
