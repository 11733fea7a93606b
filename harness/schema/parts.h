/* What the files of the schema module share. */
#pragma once

#include "kontrak/data/regex.h"
#include "kontrak/schema/schema.h"

/* A file, or an inline schema. */
struct document {
    const char *path; /* as the user would write it */
    const char *uri;  /* file: and the real path */
    const struct value *root;
    bool is_inline, is_openapi_3_0;
    struct resource *resource;
};

struct anchor {
    const char *name;
    struct schema *schema;
    bool is_dynamic;
};

/* A document, or a schema with an $id: what a reference names before its #. */
struct resource {
    struct schema_library *library;
    const struct document *document;
    const char *uri, *pointer;
    const struct value *root;
    struct anchor *anchors;
    size_t anchor_count;
};

/* A keyword as one schema uses it. */
struct rule {
    const struct keyword *keyword;
    const struct value *operand;
    const struct regex **patterns; /* one, or one for each member of the operand */
    const struct format *format;
    struct schema *referent;
    const char *dynamic_anchor;
};

enum schema_state { SCHEMA_DECLARED, SCHEMA_QUEUED, SCHEMA_ON_PATH, SCHEMA_READY };

struct schema {
    const struct value *node;
    struct resource *resource;
    const char *pointer; /* from the root of the document */
    enum schema_state state;
    struct rule *rules;
    size_t rule_count;
    bool has_unevaluated;
};

/* Loading spends a byte for each that it keeps, and STEP_OF_SEARCH for each entry that it passes in a list.
 */
enum { LIBRARY_ALLOWANCE = 256 << 20, STEP_OF_SEARCH = 2 };

struct schema_library {
    struct arena *arena;
    bool ignores_formats;
    struct document **documents;
    struct resource **resources;
    size_t document_count, resource_count;
    struct entry **buckets;
    size_t entry_count, bucket_count, spent;
};

/* index.c: which nodes are schemas, and what they are called. Nothing is checked yet. */
struct resource *resource_new(struct schema_library *library, const struct document *document,
                              const char *uri, const struct value *root, const char *pointer);
struct schema *schema_find(const struct resource *resource, const struct value *node);
struct schema *schema_declare(struct resource *resource, const struct value *node, const char *pointer);
const char *pointer_to(struct arena *arena, const char *parent, const char *name);

/* False once the library has spent its allowance. Each load fails from then on. */
bool library_spend(struct schema_library *library, size_t bytes);

/* reference.c */
int reference_written(struct schema **out, struct schema_library *library, const struct value *written,
                      struct error *err);
int reference_resolve(struct rule *rule, const struct schema *from, struct error *err);

/* uri.c: RFC 3986. The result has no fragment. */
const char *uri_resolve(struct arena *arena, const char *base, const char *reference);
bool uri_has_scheme(const char *uri);
const char *uri_of_file(struct arena *arena, const char *path);

/* formats.c: NULL for a format that is only an annotation. */
const struct format *format_named(const struct value *name);
const char *format_pattern(const struct format *format);
/* What is left to check once the pattern has matched. */
bool format_admits(const struct format *format, const char *text);

/* pattern.c */
int pattern_compile(const struct regex **out, struct arena *arena, const struct value *pattern,
                    struct error *err);

enum operand_form {
    FORM_ANY,
    FORM_TEXT,
    FORM_BOOLEAN,
    FORM_LIST,
    FORM_TYPES,
    FORM_NUMBER,
    FORM_BOUND, /* a number, but a boolean in OpenAPI 3.0 */
    FORM_POSITIVE,
    FORM_COUNT,
    FORM_NAMES,
    FORM_NAMES_BY_NAME,
    FORM_PATTERN,
    FORM_FORMAT,
    FORM_REFERENCE,
    FORM_SCHEMA,
    FORM_SCHEMA_LIST,
    FORM_SCHEMA_BY_NAME,
    FORM_SCHEMA_BY_PATTERN,
    FORM_DEPENDENCIES, /* by name, a schema or names */
    FORM_DEFINITIONS,  /* schemas that apply only where they are referred to */
};

struct visit;

enum { FOR_ANY = -1 };

struct keyword {
    const char *name;
    enum operand_form form;
    int subject; /* the value_type that it looks at, or FOR_ANY */
    bool (*holds)(const struct visit *visit, const struct rule *rule); /* NULL if a neighbour reads it */
    bool is_in_place; /* its schemas get the same value, and not a part of it */
};

/* keywords.c: in the order that they are tried. The last has no name. */
extern const struct keyword keywords[];

/* How many nodes under a keyword stand where a schema does, and each of them. */
size_t operand_count(const struct keyword *keyword, const struct value *operand);
const struct value *operand_at(const struct keyword *keyword, const struct value *operand, size_t index);
/* NULL if the operand has the keyword's form; else what it must be. */
const char *operand_fault(const struct keyword *keyword, const struct value *operand, bool is_openapi_3_0);
