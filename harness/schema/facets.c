#include "kontrak/schema/facets.h"

#include <jansson.h>

enum { MAX_FACETS = 256 };

void facets_add(struct facets *facets, const struct schema *schema)
{
    static const char *const combiners[] = {"allOf", "anyOf", "oneOf", "then", "else"};

    for (size_t i = 0; i < facets->count; i++)
        if (facets->items[i] == schema)
            return;
    if (!schema || facets->count == MAX_FACETS)
        return;
    ARENA_PUSH(facets->arena, facets->items, facets->count, schema);
    facets_add(facets, schema_referent(schema));
    for (size_t i = 0; i < COUNT_OF(combiners); i++) {
        const struct value *branches = value_get(schema_keywords(schema), combiners[i]);

        FOR_ITEMS (branch, branches)
            facets_add(facets, schema_child(schema, branch));
        if (value_is(branches, VALUE_MAP))
            facets_add(facets, schema_child(schema, branches));
    }
}

struct facets facets_of_schema(struct arena *arena, const struct schema *schema)
{
    struct facets facets = {.arena = arena};

    facets_add(&facets, schema);
    return facets;
}

static void add_child(struct facets *facets, const struct schema *parent, const struct value *node)
{
    if (node)
        facets_add(facets, schema_child(parent, node));
}

struct facets facets_of_member(const struct facets *object, struct bytes name)
{
    struct facets member = {.arena = object->arena};

    for (size_t i = 0; i < object->count; i++) {
        const struct value *keywords = schema_keywords(object->items[i]);
        const struct value *named = value_get_bytes(value_get(keywords, "properties"), name);
        const struct value *others = value_get(keywords, "additionalProperties");

        add_child(&member, object->items[i], named || !value_is(others, VALUE_MAP) ? named : others);
    }
    return member;
}

struct facets facets_of_item(const struct facets *array, size_t index)
{
    struct facets item = {.arena = array->arena};

    for (size_t i = 0; i < array->count; i++) {
        const struct value *keywords = schema_keywords(array->items[i]);
        const struct value *placed = value_item(value_get(keywords, "prefixItems"), index);

        add_child(&item, array->items[i], placed ? placed : value_get(keywords, "items"));
    }
    return item;
}

const struct value *facets_keyword(const struct facets *facets, const char *keyword)
{
    for (size_t i = 0; i < facets->count; i++)
        if (value_get(schema_keywords(facets->items[i]), keyword))
            return value_get(schema_keywords(facets->items[i]), keyword);
    return NULL;
}

static void add_name(struct value *names, json_t *seen, struct arena *arena, const struct value *name)
{
    struct bytes text = value_bytes(name);

    if (json_object_getn(seen, text.data, text.length))
        return;
    json_object_setn_new_nocheck(seen, text.data, text.length, json_null());
    value_append(arena, names, name);
}

const struct value *facets_names(const struct facets *facets, const char *keyword)
{
    struct value *names = value_list(facets->arena);
    json_t *seen = must_have(json_object());

    for (size_t i = 0; i < facets->count; i++) {
        const struct value *listed = value_get(schema_keywords(facets->items[i]), keyword);

        FOR_ITEMS (name, listed)
            add_name(names, seen, facets->arena, name);
        FOR_MEMBERS (member, listed)
            add_name(names, seen, facets->arena, member->key);
    }
    json_decref(seen);
    return names;
}

bool facets_have_type(const struct facets *facets, const char *type)
{
    for (size_t i = 0; i < facets->count; i++)
        if (value_has_text(value_get(schema_keywords(facets->items[i]), "type"),
                           value_string(facets->arena, type)))
            return true;
    return false;
}
