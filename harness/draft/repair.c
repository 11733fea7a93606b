/* A copy of a schema that loads, for one that is written loosely or in Swagger's way. A draft goes by the
 * copy, and does not refer to it. */
#include "openapi.h"

#include "kontrak/data/number.h"
#include "kontrak/draft/words.h"

#include <string.h>

enum { MAX_DEPTH = 40 };

static const char numeric_keywords[] =
    "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength "
    "maxLength minItems maxItems minProperties maxProperties";
static const char plain_keywords[] =
    "type format pattern enum const default example examples description readOnly writeOnly deprecated";

struct repair {
    struct openapi *api;
    struct value *indexes; /* into `referents`, by file and pointer */
    struct nodes referents;
};

static const struct value *copy_of(struct repair *repair, struct node schema, size_t depth);

static const struct value *copy_member(struct repair *repair, struct node parent, const char *key,
                                       size_t depth)
{
    struct arena *arena = repair->api->arena;
    struct node node = node_get(repair->api, parent, key);
    const struct value *written = value_get(parent.value, key);

    if (!node.value || node.value == written)
        return copy_of(repair, node, depth + 1);
    const char *address = arena_printf(arena, "%s#%s", node.file, node.pointer);

    /* Each referent is copied once, so that a schema may hold itself. */
    if (openapi_spend(repair->api, repair->referents.count, node.value) &&
        !value_get(repair->indexes, address)) {
        value_set(arena, repair->indexes, address, value_integer(arena, (long long)repair->referents.count));
        ARENA_PUSH(arena, repair->referents.items, repair->referents.count, node);
    }
    const char *index = value_text(value_get(repair->indexes, address));

    return value_pair(arena, "$ref",
                      value_string(arena, arena_printf(arena, "#/$defs/%s", index ? index : "")));
}

static const struct value *copy_all(struct repair *repair, struct node holder, size_t depth)
{
    struct arena *arena = repair->api->arena;
    struct value *all = value_is(holder.value, VALUE_LIST) ? value_list(arena) : value_map(arena);

    FOR_MEMBERS (member, holder.value)
        value_add(arena, all, member->key, copy_member(repair, holder, member->key->text, depth));
    for (size_t i = 0; all->type == VALUE_LIST && i < value_count(holder.value); i++)
        value_append(arena, all, copy_member(repair, holder, arena_printf(arena, "%zu", i), depth));
    return all;
}

static void move_exclusive_bound(struct arena *arena, struct value *copy, const struct value *schema,
                                 const char *flag, const char *bound)
{
    if (value_is_true(value_get(schema, flag)) && value_get(copy, bound))
        value_set(arena, copy, flag, value_get(copy, bound));
}

static void respell_type(struct arena *arena, struct value *copy, const struct value *schema)
{
    if (value_is_text(value_get(copy, "type"), "file")) {
        value_set(arena, copy, "type", value_string(arena, "string"));
        value_set(arena, copy, "format", value_string(arena, "binary"));
    }
    if (value_is_scalar(value_get(copy, "type")) &&
        (value_is_true(value_get(schema, "nullable")) || value_is_true(value_get(schema, "x-nullable")))) {
        struct value *types = value_list(arena);

        value_append(arena, types, value_get(copy, "type"));
        value_append(arena, types, value_string(arena, "null"));
        value_set(arena, copy, "type", types);
    }
}

static const struct value *copy_of(struct repair *repair, struct node schema, size_t depth)
{
    struct arena *arena = repair->api->arena;
    struct value *copy = value_map(arena);

    if (value_is(schema.value, VALUE_BOOLEAN))
        return schema.value;
    if (depth > MAX_DEPTH)
        return copy;
    FOR_MEMBERS (member, schema.value) {
        const char *key = member->key->text;
        const struct value *value = member->value;

        if (!openapi_spend(repair->api, sizeof *member, value))
            break;
        if (words_have(numeric_keywords, key) && number_is_valid(value_bytes(value)))
            value_set(arena, copy, key, value_number(arena, value->text));
        else if (words_have(plain_keywords, key) || (strcmp(key, "required") == 0 && !value_is_scalar(value)))
            value_set(arena, copy, key, value);
        else if (strcmp(key, "x-example") == 0)
            value_set(arena, copy, "example", value);
        else if (words_have("items additionalProperties not", key))
            value_set(arena, copy, key, copy_member(repair, schema, key, depth));
        else if (words_have("properties allOf anyOf oneOf prefixItems", key))
            value_set(arena, copy, key, copy_all(repair, node_get(repair->api, schema, key), depth));
    }
    move_exclusive_bound(arena, copy, schema.value, "exclusiveMinimum", "minimum");
    move_exclusive_bound(arena, copy, schema.value, "exclusiveMaximum", "maximum");
    respell_type(arena, copy, schema.value);
    return copy;
}

const struct schema *schema_repaired(struct openapi *api, struct node schema)
{
    struct arena *arena = api->arena;
    struct repair repair = {.api = api, .indexes = value_map(arena)};
    const struct error *earlier = openapi_take_fault(api);
    struct value *root = value_clone(arena, copy_of(&repair, schema, 0)), *definitions = value_map(arena);
    const struct schema *loaded;
    struct error unused;

    for (size_t i = 0; i < repair.referents.count; i++)
        value_add(arena, definitions, value_string(arena, arena_printf(arena, "%zu", i)),
                  copy_of(&repair, repair.referents.items[i], 0));

    bool is_whole = schema.value && root->type == VALUE_MAP && !api->fault && !api->exhaustion;

    api->fault = earlier;
    if (!is_whole)
        return NULL;
    value_set(arena, root, "$defs", definitions);
    return schema_load(&loaded, api->schemas, root, &unused) < 0 ? NULL : loaded;
}
