/* ${name}, ${env.NAME} and ${function(arguments)} in the strings of a file. */
#pragma once

#include "kontrak/data/allowance.h"

enum { TEMPLATE_MAX_ARGUMENTS = 2 };

/* Text from outside goes into one only through template_literal(). */
struct value *template_of(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
const char *template_literal(struct arena *arena, const char *text);
struct bytes template_literal_bytes(struct arena *arena, struct bytes text);

/* One ${...}, or the plain text between two. */
struct template_part {
    struct bytes literal; /* set if `name` is NULL */
    const char *name;
    const void *occurrence; /* the same each time this very ${...} is filled in */
    bool is_call;
    const char *arguments[TEMPLATE_MAX_ARGUMENTS];
    size_t argument_count;
};

struct template_parts {
    struct template_part *items;
    size_t count;
};

int template_split(struct template_parts *out, struct arena *arena, const struct value *string,
                   struct error *err);

/* Whether anything in the tree is still to be filled in. */
bool template_is_in(const struct value *tree);

/* Whether any template in the tree names the variable or the function. */
bool template_mentions(const struct value *tree, const char *name);

/* Where names are looked up: `variables`, then `resolve`, then the parent. The environment is always in
 * reach. A variable that is itself a template is filled in from the innermost scope. */
struct scope {
    const struct scope *parent;
    const struct value *variables; /* a map, or NULL; a dotted name reaches into its members */
    /* Leaves *out NULL for a name that it does not know. */
    int (*resolve)(const struct value **out, struct arena *arena, const struct template_part *part,
                   void *context, struct error *err);
    void *context;
    struct allowance *allowance; /* shared by every filling from this scope; if NULL, each has its own */
};

/* NULL if the name is unset. */
const struct value *scope_get(struct arena *arena, const struct scope *scope, const char *name);

/* Fills in a whole tree, keys too. A template that is all of its scalar keeps its value's type. */
int template_fill(const struct value **out, struct arena *arena, const struct value *tree,
                  const struct scope *scope, struct error *err);

/* Writes a value where a template put it. `out` holds all that came before. */
typedef void template_escape(struct buffer *out, struct bytes text);

/* Fills in one scalar as text. `escape` may be NULL. The result ends in a NUL. */
int template_text(struct bytes *out, struct arena *arena, const struct value *scalar,
                  const struct scope *scope, template_escape *escape, struct error *err);
