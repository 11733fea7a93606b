/* One tree for files and for JSON from the wire. Unlike jansson's, it keeps a number's digits and a node's
 * place. A tree lives in an arena, may share nodes with others, and is not changed once built. */
#pragma once

#include "kontrak/base/error.h"

/* No tree is deeper, so recursion over one is safe. */
enum { VALUE_MAX_DEPTH = 128 };

enum value_type { VALUE_NULL, VALUE_BOOLEAN, VALUE_NUMBER, VALUE_STRING, VALUE_LIST, VALUE_MAP };

struct schema;

struct member {
    const struct value *key; /* a string */
    const struct value *value;
};

struct value {
    enum value_type type;
    bool is_template;  /* a string that a file gave, whose ${...} are still to be filled in */
    bool is_unquoted;  /* a string that YAML gave with no quotes */
    bool is_indexed;   /* see value_index() */
    bool is_untrusted; /* see value_distrust() */
    size_t count;      /* bytes of text, items or members */
    union {
        const char *text; /* of any scalar, as JSON writes it but for a string's quotes; ends in a NUL */
        const struct value **items;
        struct member *members; /* in the order written */
    };
    struct place place;
    const struct schema *schema; /* see schema_of(); a clone keeps it */
};

extern const struct value value_null, value_true, value_false;

struct value *value_string(struct arena *arena, const char *string);
struct value *value_from_bytes(struct arena *arena, struct bytes bytes);
/* `digits` follows JSON's grammar. */
struct value *value_number(struct arena *arena, const char *digits);
struct value *value_integer(struct arena *arena, long long number);
struct value *value_list(struct arena *arena);
struct value *value_map(struct arena *arena);
/* A map of one member. */
struct value *value_pair(struct arena *arena, const char *key, const struct value *value);
void value_append(struct arena *arena, struct value *list, const struct value *item);
/* For a key that is known to be new. */
void value_add(struct arena *arena, struct value *map, const struct value *key, const struct value *value);
/* Adds the member, or replaces its value. */
void value_set(struct arena *arena, struct value *map, const char *key, const struct value *value);
void value_remove(struct value *map, const char *key);
/* For a finished map that may be large, makes a look-up take logarithmic time. Adding or removing a member
 * undoes it, and a clone does not keep it. */
void value_index(struct arena *arena, struct value *map);
/* A node of its own that shares its children with `value`. */
struct value *value_clone(struct arena *arena, const struct value *value);
/* Shares nothing with `value`. */
const struct value *value_copy(struct arena *arena, const struct value *value);

typedef const struct value *scalar_change(struct arena *arena, const struct value *scalar,
                                          const void *context);
/* The tree with `change` made to each scalar, and to each key. Takes NULL. */
const struct value *value_change_scalars(struct arena *arena, const struct value *tree, scalar_change *change,
                                         const void *context);

/* Marks every node of a tree as the target's text. Copies and clones keep the mark. Takes NULL. */
void value_distrust(const struct value *tree);
/* Whether the target's text in it could be more than data to a program: it has something other than letters,
 * digits and ._:@/+=- or, if it `begins` an argument, starts with a dash. */
bool value_is_unsafe_argument(const struct value *value, bool begins);

/* The readers below take NULL, and a value of another type, as nothing. */
static inline bool value_is(const struct value *value, enum value_type type)
{
    return value && value->type == type;
}

static inline bool value_is_scalar(const struct value *value)
{
    return value && value->type != VALUE_LIST && value->type != VALUE_MAP;
}

const struct value *value_get_bytes(const struct value *map, struct bytes key);

static inline const struct value *value_get(const struct value *map, const char *key)
{
    return value_get_bytes(map, bytes_of(key));
}

/* In any letter case, as for a header. */
const struct value *value_get_caseless(const struct value *map, const char *key);
/* Follows keys joined by dots, such as "limits.settle". */
const struct value *value_at(const struct value *map, const char *keys);
const struct value *value_item(const struct value *list, size_t index);
/* Items of a list or members of a map. */
size_t value_count(const struct value *value);
/* A scalar's text; else NULL. */
const char *value_text(const struct value *value);
struct bytes value_bytes(const struct value *value);
bool value_is_text(const struct value *value, const char *text);
bool value_is_true(const struct value *value);
double value_double(const struct value *value);
/* A number as a count: 0 if it is negative. */
size_t value_size(const struct value *value);
/* A duration; 0 for anything else. */
double value_seconds(const struct value *value);
/* "null", "boolean", "number", "string", "array" or "object". */
const char *value_type_name(const struct value *value);

/* As JSON has it: 1.0 is 1, and the order of members does not count. */
bool value_equal(const struct value *a, const struct value *b);
/* Whether `values`, a list or one value alone, has a scalar with the text of `scalar`. */
bool value_has_text(const struct value *values, const struct value *scalar);

#define FOR_ITEMS(item, list)                                                                                \
    for (const struct value *const item##_list = (list), *const *item##_at = value_first_item(item##_list),  \
                                   *(item);                                                                  \
         item##_at && item##_at < item##_list->items + item##_list->count && ((item) = *item##_at);          \
         item##_at++)

#define FOR_MEMBERS(entry, map)                                                                              \
    for (const struct member *(entry) = value_first_member(map),                                             \
                             *entry##_end = (entry) ? (entry) + value_count(map) : NULL;                     \
         (entry) && (entry) < entry##_end; (entry)++)

static inline const struct value *const *value_first_item(const struct value *list)
{
    return value_is(list, VALUE_LIST) ? list->items : NULL;
}

static inline const struct member *value_first_member(const struct value *map)
{
    return map && map->type == VALUE_MAP ? map->members : NULL;
}
