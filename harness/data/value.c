#include "kontrak/data/value.h"

#include "kontrak/base/clock.h"
#include "kontrak/data/number.h"

#include <stdlib.h>
#include <string.h>

enum { FEWEST_INDEXED = 64 };

const struct value value_null = {.type = VALUE_NULL, .text = "null", .count = 4};
const struct value value_true = {.type = VALUE_BOOLEAN, .text = "true", .count = 4};
const struct value value_false = {.type = VALUE_BOOLEAN, .text = "false", .count = 5};

static struct value *value_new(struct arena *arena, enum value_type type)
{
    struct value *value = ARENA_NEW(arena, struct value);

    value->type = type;
    return value;
}

struct value *value_from_bytes(struct arena *arena, struct bytes bytes)
{
    struct value *value = value_new(arena, VALUE_STRING);

    value->text = arena_copy(arena, bytes.data, bytes.length);
    value->count = bytes.length;
    return value;
}

struct value *value_string(struct arena *arena, const char *string)
{
    return value_from_bytes(arena, bytes_of(string));
}

struct value *value_number(struct arena *arena, const char *digits)
{
    struct value *value = value_string(arena, digits);

    value->type = VALUE_NUMBER;
    return value;
}

struct value *value_integer(struct arena *arena, long long number)
{
    return value_number(arena, arena_printf(arena, "%lld", number));
}

struct value *value_list(struct arena *arena)
{
    return value_new(arena, VALUE_LIST);
}

struct value *value_map(struct arena *arena)
{
    return value_new(arena, VALUE_MAP);
}

struct value *value_pair(struct arena *arena, const char *key, const struct value *value)
{
    struct value *map = value_map(arena);

    value_set(arena, map, key, value);
    return map;
}

void value_append(struct arena *arena, struct value *list, const struct value *item)
{
    ARENA_PUSH(arena, list->items, list->count, item);
}

void value_add(struct arena *arena, struct value *map, const struct value *key, const struct value *value)
{
    map->is_indexed = false;
    ARENA_PUSH(arena, map->members, map->count, ((struct member){key, value}));
}

/* The index lies behind the members: a pointer to each, sorted by key. */
static struct member **index_of(const struct value *map)
{
    return (void *)(map->members + map->count);
}

static int by_key(const void *a, const void *b)
{
    const struct value *first = ((const struct member *)a)->key, *second = ((const struct member *)b)->key;

    if (first->count != second->count)
        return first->count < second->count ? -1 : 1;
    return first->count ? memcmp(first->text, second->text, first->count) : 0;
}

static int compare_keys(const void *a, const void *b)
{
    return by_key(*(struct member *const *)a, *(struct member *const *)b);
}

void value_index(struct arena *arena, struct value *map)
{
    if (map->type != VALUE_MAP || map->count < FEWEST_INDEXED)
        return;
    /* Twice the room is also all that arena_grow() may count on. */
    map->members = memcpy(ARENA_ARRAY(arena, struct member, map->count * 2), map->members,
                          map->count * sizeof *map->members);
    for (size_t i = 0; i < map->count; i++)
        index_of(map)[i] = &map->members[i];
    qsort(index_of(map), map->count, sizeof *index_of(map), compare_keys);
    map->is_indexed = true;
}

static struct member *find_indexed(const struct value *map, struct bytes key)
{
    struct member *wanted = &(struct member){.key = &(struct value){.text = key.data, .count = key.length}};
    struct member **found = bsearch(&wanted, index_of(map), map->count, sizeof wanted, compare_keys);

    return found ? *found : NULL;
}

static struct member *find_member(const struct value *map, struct bytes key)
{
    if (!value_is(map, VALUE_MAP))
        return NULL;
    if (map->is_indexed)
        return find_indexed(map, key);
    for (size_t i = 0; i < map->count; i++)
        if (map->members[i].key->count == key.length && bytes_equal(value_bytes(map->members[i].key), key))
            return &map->members[i];
    return NULL;
}

void value_set(struct arena *arena, struct value *map, const char *key, const struct value *value)
{
    struct member *member = find_member(map, bytes_of(key));

    if (member)
        member->value = value;
    else
        value_add(arena, map, value_string(arena, key), value);
}

void value_remove(struct value *map, const char *key)
{
    struct member *member = find_member(map, bytes_of(key));

    map->is_indexed = false;
    if (member)
        memmove(member, member + 1, (size_t)(map->members + --map->count - member) * sizeof *member);
}

static struct value *empty_like(struct arena *arena, const struct value *value)
{
    struct value *copy = value_new(arena, value->type);

    copy->place = value->place;
    copy->is_template = value->is_template;
    copy->is_untrusted = value->is_untrusted;
    return copy;
}

struct value *value_clone(struct arena *arena, const struct value *value)
{
    struct value *clone = empty_like(arena, value);

    clone->schema = value->schema;
    if (value_is_scalar(value))
        *clone = *value;
    FOR_ITEMS (item, value)
        value_append(arena, clone, item);
    FOR_MEMBERS (member, value)
        value_add(arena, clone, member->key, member->value);
    return clone;
}

const struct value *value_copy(struct arena *arena, const struct value *value)
{
    struct value *copy = empty_like(arena, value);

    if (value_is_scalar(value)) {
        copy->text = arena_copy(arena, value->text, value->count);
        copy->count = value->count;
    }
    FOR_ITEMS (item, value)
        value_append(arena, copy, value_copy(arena, item));
    FOR_MEMBERS (member, value)
        value_add(arena, copy, value_copy(arena, member->key), value_copy(arena, member->value));
    return copy;
}

const struct value *value_change_scalars(struct arena *arena, const struct value *tree, scalar_change *change,
                                         const void *context)
{
    if (!tree)
        return NULL;
    if (value_is_scalar(tree))
        return change(arena, tree, context);
    struct value *changed = empty_like(arena, tree);

    FOR_ITEMS (item, tree)
        value_append(arena, changed, value_change_scalars(arena, item, change, context));
    FOR_MEMBERS (member, tree)
        value_add(arena, changed, change(arena, member->key, context),
                  value_change_scalars(arena, member->value, change, context));
    return changed;
}

void value_distrust(const struct value *tree)
{
    /* These are shared constants, and harmless. */
    if (!tree || tree->type == VALUE_NULL || tree->type == VALUE_BOOLEAN)
        return;
    ((struct value *)tree)->is_untrusted = true;
    FOR_ITEMS (item, tree)
        value_distrust(item);
    FOR_MEMBERS (member, tree) {
        value_distrust(member->key);
        value_distrust(member->value);
    }
}

bool value_is_unsafe_argument(const struct value *value, bool begins)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._:@/+=-";

    if (value->is_untrusted)
        return !value_is_scalar(value) || strspn(value->text, plain) < value->count ||
               (begins && *value->text == '-');
    FOR_ITEMS (item, value)
        if (value_is_unsafe_argument(item, false))
            return true;
    FOR_MEMBERS (member, value)
        if (value_is_unsafe_argument(member->key, false) || value_is_unsafe_argument(member->value, false))
            return true;
    return false;
}

const struct value *value_get_bytes(const struct value *map, struct bytes key)
{
    const struct member *member = find_member(map, key);

    return member ? member->value : NULL;
}

const struct value *value_get_caseless(const struct value *map, const char *key)
{
    FOR_MEMBERS (member, map)
        if (strcasecmp(member->key->text, key) == 0)
            return member->value;
    return NULL;
}

const struct value *value_at(const struct value *map, const char *keys)
{
    size_t length = strcspn(keys, ".");
    const struct value *found = value_get_bytes(map, (struct bytes){keys, length});

    return found && keys[length] ? value_at(found, keys + length + 1) : found;
}

const struct value *value_item(const struct value *list, size_t index)
{
    return value_is(list, VALUE_LIST) && index < list->count ? list->items[index] : NULL;
}

size_t value_count(const struct value *value)
{
    return value && !value_is_scalar(value) ? value->count : 0;
}

const char *value_text(const struct value *value)
{
    return value_is_scalar(value) ? value->text : NULL;
}

struct bytes value_bytes(const struct value *value)
{
    return value_is_scalar(value) ? (struct bytes){value->text, value->count} : bytes_of("");
}

bool value_is_text(const struct value *value, const char *text)
{
    return value_is_scalar(value) && bytes_equal(value_bytes(value), bytes_of(text));
}

bool value_is_true(const struct value *value)
{
    return value_is(value, VALUE_BOOLEAN) && value->text[0] == 't';
}

double value_double(const struct value *value)
{
    return value_is(value, VALUE_NUMBER) ? strtod(value->text, NULL) : 0;
}

size_t value_size(const struct value *value)
{
    double number = value_double(value);

    return number <= 0 ? 0 : (size_t)(number < 1e18 ? number : 1e18);
}

double value_seconds(const struct value *value)
{
    double seconds;

    return value_is_scalar(value) && duration_parse(&seconds, value->text) ? seconds : 0;
}

const char *value_type_name(const struct value *value)
{
    static const char *const names[] = {"null", "boolean", "number", "string", "array", "object"};

    return names[value->type];
}

/* Sorted, since looking each one up would take hours on a wide response. */
static bool members_equal(const struct member *a, const struct member *b, size_t count)
{
    struct member *sorted = must_have(malloc(count * sizeof *b));
    bool is_equal = true;

    qsort(memcpy(sorted, b, count * sizeof *b), count, sizeof *b, by_key);
    for (size_t i = 0; is_equal && i < count; i++) {
        const struct member *twin = bsearch(&a[i], sorted, count, sizeof *b, by_key);

        is_equal = twin && value_equal(a[i].value, twin->value);
    }
    free(sorted);
    return is_equal;
}

bool value_equal(const struct value *a, const struct value *b)
{
    if (!a || !b || a->type != b->type)
        return false;
    if (a->type == VALUE_NUMBER)
        return number_compare(a->text, b->text) == 0;
    if (value_is_scalar(a))
        return bytes_equal(value_bytes(a), value_bytes(b));
    if (a->count != b->count)
        return false;
    for (size_t i = 0; i < a->count; i++) {
        if (a->type == VALUE_LIST) {
            if (!value_equal(a->items[i], b->items[i]))
                return false;
            continue;
        }
        if (by_key(&a->members[i], &b->members[i]) != 0)
            return members_equal(a->members + i, b->members + i, a->count - i);
        if (!value_equal(a->members[i].value, b->members[i].value))
            return false;
    }
    return true;
}

bool value_has_text(const struct value *values, const struct value *scalar)
{
    FOR_ITEMS (item, values)
        if (value_has_text(item, scalar))
            return true;
    return value_is_scalar(values) && value_is_scalar(scalar) &&
           bytes_equal(value_bytes(values), value_bytes(scalar));
}
