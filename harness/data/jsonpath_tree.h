/* A parsed JSONPath, and what the files that work on one share. */
#pragma once

#include "kontrak/data/jsonpath.h"
#include "kontrak/data/regex.h"

#include <ctype.h>

enum selector_kind { SELECT_NAME, SELECT_INDEX, SELECT_WILDCARD, SELECT_SLICE, SELECT_FILTER };

struct slice {
    long long start, end, step;
    bool has_start, has_end;
};

struct selector {
    enum selector_kind kind;
    struct selector *next;
    union {
        struct bytes name;
        long long index;
        struct slice slice;
        const struct expression *filter;
    };
};

struct segment {
    struct segment *next;
    bool descends;
    struct selector first;
};

struct jsonpath {
    struct segment *segments;
    bool is_relative, is_singular;
};

enum operation {
    OP_LITERAL,
    OP_QUERY,
    OP_LENGTH,
    OP_COUNT,
    OP_VALUE,
    OP_MATCH,
    OP_SEARCH,
    OP_OR,
    OP_AND,
    OP_NOT,
    OP_EQUAL,
    OP_UNEQUAL,
    OP_AT_MOST,
    OP_AT_LEAST,
    OP_LESS,
    OP_GREATER,
};

struct expression {
    enum operation operation;
    struct expression *operands, *next; /* the first operand, and the one after this */
    const struct value *literal;
    struct jsonpath query;
    const struct regex *regex; /* of a match() or search() whose pattern is a valid literal */
};

/* A match, and the way to it. */
struct node {
    const struct value *value;
    const struct node *parent;
    size_t position; /* among the parent's items or members */
};

struct nodes {
    const struct node **items;
    size_t count;
};

/* False if the work passed its limits. */
bool jsonpath_locate(struct nodes *out, struct arena *arena, const struct jsonpath *path,
                     const struct value *root);

/* Where a name or an index points in `parent`; false if at nothing. */
bool jsonpath_position(size_t *out, const struct selector *selector, const struct value *parent);

/* RFC 9485. NULL if the pattern is not one. */
const struct regex *iregexp_compile(struct arena *arena, struct bytes pattern, bool whole);

static inline const struct value *jsonpath_child(const struct value *parent, size_t position)
{
    return parent->type == VALUE_LIST ? parent->items[position] : parent->members[position].value;
}

/* Whether a name after a dot may hold the byte. It may not start with a digit. */
static inline bool jsonpath_is_name_byte(char c)
{
    return isalnum((unsigned char)c) || c == '_' || (unsigned char)c >= 0x80;
}

static inline size_t jsonpath_characters(struct bytes text)
{
    size_t count = 0;

    for (size_t i = 0; i < text.length; i++)
        count += ((unsigned char)text.data[i] & 0xc0) != 0x80;
    return count;
}
