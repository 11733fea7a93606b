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

enum { FIRST_BUCKETS = 256, BYTES_OF_A_SCHEMA = 256 };

bool library_spend(struct schema_library *library, size_t bytes)
{
    library->spent += bytes;
    return library->spent <= LIBRARY_ALLOWANCE;
}

static struct entry **bucket_of(const struct resource *resource, const struct value *node)
{
    uintptr_t hash = (uintptr_t)node / sizeof *node + (uintptr_t)resource / sizeof *resource * 31;

    return &resource->library->buckets[hash % resource->library->bucket_count];
}

static void link_entry(struct entry *entry)
{
    struct entry **bucket = bucket_of(entry->resource, entry->schema->node);

    entry->next = *bucket;
    *bucket = entry;
}

static void add_buckets(struct schema_library *library)
{
    struct entry **old = library->buckets;
    size_t old_count = library->bucket_count;

    library->bucket_count = old_count * 2 + FIRST_BUCKETS - 1;
    library->buckets = ARENA_ARRAY(library->arena, struct entry *, library->bucket_count);
    for (size_t i = 0; i < old_count; i++) {
        for (struct entry *entry = old[i], *next; entry; entry = next) {
            next = entry->next;
            link_entry(entry);
        }
    }
}

static void enter(const struct resource *resource, struct schema *schema)
{
    struct schema_library *library = resource->library;
    struct entry *entry = ARENA_NEW(library->arena, struct entry);

    if (library->entry_count++ == library->bucket_count)
        add_buckets(library);
    *entry = (struct entry){resource, schema, NULL};
    link_entry(entry);
}

struct schema *schema_find(const struct resource *resource, const struct value *node)
{
    if (resource->library->entry_count == 0)
        return NULL;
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
    library_spend(library, sizeof *resource + strlen(uri));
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
    struct schema_library *library = schema->resource->library;
    struct arena *arena = library->arena;
    const struct value *operand = value_get(schema->node, keyword->name);

    for (size_t i = 0; i < operand_count(keyword, operand); i++) {
        const char *pointer = pointer_to(arena, schema->pointer, keyword->name);

        if (keyword->form != FORM_SCHEMA)
            pointer = operand->type == VALUE_LIST ? arena_printf(arena, "%s/%zu", pointer, i)
                                                  : pointer_to(arena, pointer, operand->members[i].key->text);
        if (!library_spend(library, BYTES_OF_A_SCHEMA + 2 * strlen(pointer)))
            return;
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
