/* From a reference to the schema that it names, reading local files on the way. */
#include "parts.h"

#include "kontrak/base/encoding.h"
#include "kontrak/base/file.h"
#include "kontrak/base/suggest.h"
#include "kontrak/data/document.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool starts_with(const char *text, const char *prefix)
{
    return text && strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool is_openapi(const struct value *root)
{
    return value_is_scalar(value_get(root, "openapi"));
}

static struct resource *add_document(struct schema_library *library, struct document given)
{
    struct document *document = ARENA_NEW(library->arena, struct document);
    const struct value *components = value_at(given.root, "components.schemas");

    *document = given;
    document->resource = resource_new(library, document, given.uri, given.root, "");
    ARENA_PUSH(library->arena, library->documents, library->document_count, document);
    if (!is_openapi(given.root))
        schema_declare(document->resource, given.root, "");
    FOR_MEMBERS (member, components)
        schema_declare(document->resource, member->value,
                       pointer_to(library->arena, "/components/schemas", member->key->text));
    return document->resource;
}

/* A file that names no dialect has that of the document that refers to it. */
static bool is_openapi_3_0(const struct value *root, bool inherited)
{
    if (is_openapi(root))
        return starts_with(value_text(value_get(root, "openapi")), "3.0");
    return inherited && !value_get(root, "$schema");
}

static int open_file(struct resource **out, struct schema_library *library, const char *path, bool from_3_0,
                     struct place place, struct error *err)
{
    const char *uri = uri_of_file(library->arena, path);
    const struct value *root = NULL;

    library_spend(library, library->document_count * STEP_OF_SEARCH);
    for (size_t i = 0; i < library->document_count; i++) {
        const struct document *known = library->documents[i];

        if (known->is_inline || strcmp(known->uri, uri) != 0)
            continue;
        root = known->root;
        *out = known->resource;
        if (known->is_openapi_3_0 == is_openapi_3_0(root, from_3_0))
            return 0;
    }
    err->place = (struct place){0};
    if (!root && document_read(&root, library->arena, path, err) < 0) {
        if (!err->place.source)
            err->place = place;
        return -1;
    }
    *out = add_document(library, (struct document){.path = path,
                                                   .uri = uri,
                                                   .root = root,
                                                   .is_openapi_3_0 = is_openapi_3_0(root, from_3_0)});
    return 0;
}

/* With no `document`, in any file that has been read. */
static struct resource *resource_named(const struct schema_library *library, const struct document *document,
                                       const char *uri)
{
    for (size_t i = 0; i < library->resource_count; i++) {
        struct resource *resource = library->resources[i];

        if ((document ? resource->document == document : !resource->document->is_inline) &&
            strcmp(resource->uri, uri) == 0)
            return resource;
    }
    return NULL;
}

static int refuse_remote(const struct value *reference, const char *uri, struct error *err)
{
    return error_at(err, reference->place,
                    "%s is remote, and no schema is fetched from the network; save it and name the file",
                    uri);
}

static int find_resource(struct resource **out, const struct resource *from, const struct value *reference,
                         struct error *err)
{
    struct schema_library *library = from->library;
    const struct document *document = from->document;
    const char *text = reference->text, *uri = uri_resolve(library->arena, from->uri, text);
    const char *path =
        file_beside(library->arena, document->path, uri_decode(library->arena, text, strcspn(text, "#")));
    bool is_local = starts_with(uri, "file:///"), is_relative = !uri_has_scheme(text) && *text != '/';

    library_spend(library, library->resource_count * STEP_OF_SEARCH + strlen(uri));
    if ((*out = resource_named(library, document, uri)))
        return 0;
    if (is_local && (!is_relative || from != document->resource))
        path = uri_decode(library->arena, uri + strlen("file://"), strlen(uri) - strlen("file://"));
    /* Files whose $id is where they are published still find each other side by side. */
    if (is_local || (is_relative && access(path, F_OK) == 0))
        return open_file(out, library, path, document->is_openapi_3_0, reference->place, err);
    return (*out = resource_named(library, NULL, uri)) ? 0 : refuse_remote(reference, uri, err);
}

static const char *unescaped(struct arena *arena, const char *token, size_t length)
{
    char *name = arena_alloc(arena, length + 1), *end = name;

    for (size_t i = 0; i < length; i++) {
        if (token[i] == '~' && (token[i + 1] == '0' || token[i + 1] == '1'))
            *end++ = token[++i] == '0' ? '~' : '/';
        else
            *end++ = token[i];
    }
    return name;
}

static const struct value *step_into(const struct value *node, const char *name)
{
    bool is_index = *name && !name[strspn(name, "0123456789")];

    return node->type == VALUE_LIST && is_index ? value_item(node, strtoul(name, NULL, 10))
                                                : value_get(node, name);
}

static int refuse_dangling(const struct resource *resource, const struct value *reference,
                           const struct value *node, const char *name, struct error *err)
{
    struct suggestion suggestion = {.typed = name};

    FOR_MEMBERS (member, node)
        suggestion_offer(&suggestion, member->key->text);
    return error_at(err, reference->place, "\"%s\" points at nothing: %s has no \"%s\" there%s",
                    reference->text, resource->document->is_inline ? "this schema" : resource->document->path,
                    name, suggestion_hint(resource->library->arena, &suggestion));
}

/* Any mapping is a schema that admits everything, so a pointer that stops short would pass every value. */
static bool is_meant_as_schema(const struct value *node, const char *pointer)
{
    const char *last = strrchr(pointer, '/');

    for (const struct keyword *keyword = keywords; keyword->name; keyword++)
        if (value_get(node, keyword->name))
            return true;
    return value_count(node) == 0 || (last && strcmp(last, "/schema") == 0);
}

static int follow_pointer(struct schema **out, struct resource *resource, const char *fragment,
                          const struct value *reference, struct error *err)
{
    struct arena *arena = resource->library->arena;
    const char *pointer = arena_printf(arena, "%s%s", resource->pointer, fragment);
    const struct value *node = resource->root;

    library_spend(resource->library, strlen(pointer));
    while (*fragment) {
        const struct schema *passed = schema_find(resource, node);
        size_t length = strcspn(++fragment, "/");
        const char *name = unescaped(arena, fragment, length);
        const struct value *next = step_into(node, name);

        if (!next)
            return refuse_dangling(resource, reference, node, name, err);
        resource = passed ? passed->resource : resource;
        node = next;
        fragment += length;
    }
    *out = schema_find(resource, node);
    if (!*out && is_meant_as_schema(node, pointer))
        *out = schema_declare(resource, node, pointer);
    if (*out)
        return 0;
    return error_at(err, reference->place, "\"%s\" is not a schema%s", reference->text,
                    is_openapi(resource->document->root) ? "; point at one, as in #/components/schemas/NAME"
                                                         : "");
}

static int follow_fragment(struct rule *rule, struct resource *resource, struct error *err)
{
    const struct value *reference = rule->operand;
    const char *hash = strchr(reference->text, '#');
    const char *fragment = hash ? uri_decode(resource->library->arena, hash + 1, strlen(hash + 1)) : "";
    const struct schema *root = schema_find(resource, resource->root);

    if (!*fragment || *fragment == '/')
        return follow_pointer(&rule->referent, resource, fragment, reference, err);
    resource = root ? root->resource : resource;
    library_spend(resource->library, resource->anchor_count * STEP_OF_SEARCH);
    for (size_t i = 0; i < resource->anchor_count; i++) {
        const struct anchor *anchor = &resource->anchors[i];

        if (strcmp(anchor->name, fragment) != 0)
            continue;
        rule->referent = anchor->schema;
        if (anchor->is_dynamic && rule->keyword && strcmp(rule->keyword->name, "$dynamicRef") == 0)
            rule->dynamic_anchor = anchor->name;
        return 0;
    }
    return error_at(err, reference->place, "there is no $anchor \"%s\"; a pointer starts with #/", fragment);
}

int reference_resolve(struct rule *rule, const struct schema *from, struct error *err)
{
    struct resource *resource = from->resource;

    if (strcspn(rule->operand->text, "#") > 0 && find_resource(&resource, resource, rule->operand, err) < 0)
        return -1;
    return follow_fragment(rule, resource, err);
}

int reference_written(struct schema **out, struct schema_library *library, const struct value *written,
                      struct error *err)
{
    struct arena *arena = library->arena;
    const char *home = written->place.source ? written->place.source->path : "schema";
    struct rule rule = {.operand = written};
    struct resource *resource;

    if (written->type == VALUE_MAP || written->type == VALUE_BOOLEAN) {
        resource = add_document(
            library, (struct document){
                         .path = home, .uri = uri_of_file(arena, home), .root = written, .is_inline = true});
        *out = schema_declare(resource, written, "");
        return 0;
    }
    if (written->type != VALUE_STRING || strcspn(written->text, "#") == 0)
        return error_at(err, written->place, "a schema must be a mapping, true, false, or FILE#/POINTER");

    const char *file = arena_copy(arena, written->text, strcspn(written->text, "#"));

    if (uri_has_scheme(file) && strstr(file, "://"))
        return refuse_remote(written, file, err);
    if (open_file(&resource, library, file_beside(arena, home, file), false, written->place, err) < 0 ||
        follow_fragment(&rule, resource, err) < 0)
        return -1;
    *out = rule.referent;
    return 0;
}

const struct value *schema_library_files(struct arena *arena, const struct schema_library *library)
{
    struct value *files = value_list(arena);

    for (size_t i = 0; library && i < library->document_count; i++)
        if (!library->documents[i]->is_inline)
            value_append(arena, files, library->documents[i]->root);
    return files;
}
