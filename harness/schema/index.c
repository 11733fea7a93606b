/* Finds the schemas of a document, with their $id and anchors. A fault in one matters only once it is used.
 */
#include "parts.h"

#include <stdint.h>
#include <string.h>

/* A YAML alias can put one node into two resources, where its references mean different things. */
struct entry {
    const struct resource *resource;
    struct schema *schema;
    struct entry *next;
};

static struct entry **bucket_of(const struct resource *resource, const struct value *node)
{
    return &resource->library->buckets[(uintptr_t)node / sizeof *node % LIBRARY_BUCKETS];
}

static void enter(const struct resource *resource, struct schema *schema)
{
    struct entry **bucket = bucket_of(resource, schema->node);
    struct entry *entry = ARENA_NEW(resource->library->arena, struct entry);

    *entry = (struct entry){resource, schema, *bucket};
    *bucket = entry;
}

struct schema *schema_find(const struct resource *resource, const struct value *node)
{
    for (const struct entry *entry = *bucket_of(resource, node); entry; entry = entry->next)
        if (entry->schema->node == node && entry->resource == resource)
            return entry->schema;
    return NULL;
}

struct resource *resource_new(struct schema_library *library, const struct document *document,
                              const char *uri, const struct value *root, const char *pointer)
{
    struct resource *resource = ARENA_NEW(library->arena, struct resource);

    *resource = (struct resource){library, document, uri, pointer, root, NULL, 0};
    ARENA_PUSH(library->arena, library->resources, library->resource_count, resource);
    return resource;
}

const char *pointer_to(struct arena *arena, const char *parent, const char *name)
{
    char *pointer = arena_alloc(arena, strlen(parent) + 2 * strlen(name) + 2), *end = stpcpy(pointer, parent);

    for (*end++ = '/'; *name; name++) {
        if (*name == '~' || *name == '/')
            end = stpcpy(end, *name == '~' ? "~0" : "~1");
        else
            *end++ = *name;
    }
    return pointer;
}

static void add_anchor(struct schema *schema, const char *keyword, bool is_dynamic)
{
    struct resource *resource = schema->resource;
    const char *name = value_text(value_get(schema->node, keyword));

    if (name)
        ARENA_PUSH(resource->library->arena, resource->anchors, resource->anchor_count,
                   ((struct anchor){name, schema, is_dynamic}));
}

static void declare_under(const struct schema *schema, const struct keyword *keyword)
{
    struct arena *arena = schema->resource->library->arena;
    const struct value *operand = value_get(schema->node, keyword->name);

    for (size_t i = 0; i < operand_count(keyword, operand); i++) {
        const char *pointer = pointer_to(arena, schema->pointer, keyword->name);

        if (keyword->form != FORM_SCHEMA)
            pointer = operand->type == VALUE_LIST ? arena_printf(arena, "%s/%zu", pointer, i)
                                                  : pointer_to(arena, pointer, operand->members[i].key->text);
        schema_declare(schema->resource, operand_at(keyword, operand, i), pointer);
    }
}

struct schema *schema_declare(struct resource *resource, const struct value *node, const char *pointer)
{
    struct schema_library *library = resource->library;
    struct schema *schema = schema_find(resource, node);
    const char *id = value_text(value_get(node, "$id"));

    if (schema || (node->type != VALUE_MAP && node->type != VALUE_BOOLEAN))
        return schema;
    schema = ARENA_NEW(library->arena, struct schema);
    *schema = (struct schema){.node = node, .resource = resource, .pointer = pointer};
    enter(resource, schema);
    if (id && *id && *id != '#') {
        schema->resource = resource_new(library, resource->document,
                                        uri_resolve(library->arena, resource->uri, id), node, pointer);
        enter(schema->resource, schema);
    }
    add_anchor(schema, "$dynamicAnchor", true);
    add_anchor(schema, "$anchor", false);
    for (const struct keyword *keyword = keywords; keyword->name; keyword++)
        if (keyword->form >= FORM_SCHEMA)
            declare_under(schema, keyword);
    return schema;
}
