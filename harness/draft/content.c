/* The media type, schema, examples and fields of a body. */
#include "kontrak/data/jsonpath.h"
#include "openapi.h"
#include "words.h"
#include "yaml_writer.h"

#include <string.h>

enum media_rank { MEDIA_OTHER, MEDIA_FORM, MEDIA_ANY, MEDIA_LIKE_JSON, MEDIA_JSON };
enum { MAX_OUTLINE_DEPTH = 3, MAX_OUTLINE_MEMBERS = 40 };

static enum media_rank rank_of(struct arena *arena, const char *written)
{
    const char *type = arena_copy(arena, written, strcspn(written, "; "));

    if (strcasecmp(type, "application/json") == 0)
        return MEDIA_JSON;
    if (strcmp(type, "*/*") == 0 || strcmp(type, "application/*+json") == 0)
        return MEDIA_ANY;
    if (text_ends_with(type, "+json") || text_ends_with(type, "/json"))
        return MEDIA_LIKE_JSON;
    return strcasecmp(type, "application/x-www-form-urlencoded") == 0 ? MEDIA_FORM : MEDIA_OTHER;
}

static void load_schema(struct content *content, struct openapi *api)
{
    const struct value *written = value_get(content->node.value, "schema");
    const char *reference = value_text(value_get(written, "$ref"));

    if (!written || (written->type == VALUE_MAP && written->count == 0))
        return;
    bool is_alias = written->count == 1 && reference && strncmp(reference, "#/", 2) == 0;
    struct error err;

    content->pointer =
        is_alias ? reference + 1 : arena_printf(api->arena, "%s/schema", content->node.pointer);
    if (schema_load(
            &content->schema, api->schemas,
            value_string(api->arena, arena_printf(api->arena, "%s#%s", content->node.file, content->pointer)),
            &err) == 0)
        return;
    if (!err.place.source)
        err.place = written->place;
    content->schema = NULL;
    content->fault = memcpy(ARENA_NEW(api->arena, struct error), &err, sizeof err);
}

struct content content_of(struct openapi *api, struct node holder)
{
    struct node types = node_get(api, holder, "content");
    struct content content = {0};
    enum media_rank best = MEDIA_OTHER;

    FOR_MEMBERS (member, types.value) {
        enum media_rank rank = rank_of(api->arena, member->key->text);

        if (rank <= best || !text_is_one_line(value_bytes(member->key)))
            continue;
        best = rank;
        content.node = node_get(api, types, member->key->text);
        content.type = rank == MEDIA_LIKE_JSON ? member->key->text : NULL;
        content.is_form = rank == MEDIA_FORM;
    }
    load_schema(&content, api);
    return content;
}

struct content content_of_parameter(struct openapi *api, struct node parameter)
{
    struct content content = {.node = parameter};

    load_schema(&content, api);
    return content;
}

const struct value *content_examples(struct openapi *api, const struct content *content)
{
    const struct error *earlier = api->fault;
    struct node named = node_get(api, content->node, "examples");
    struct value *examples = value_map(api->arena);

    if (value_get(content->node.value, "example"))
        value_set(api->arena, examples, "", value_get(content->node.value, "example"));
    FOR_MEMBERS (member, named.value) {
        const struct value *value = value_get(node_get(api, named, member->key->text).value, "value");

        if (value)
            value_add(api->arena, examples, member->key, value);
    }
    /* A draft can do without an example that is out of reach. */
    api->fault = earlier;
    return examples;
}

/* A schema that only names an example's fields. */
static const struct value *outline_of(struct arena *arena, const struct value *example, size_t depth)
{
    struct value *properties = value_map(arena);

    if (depth > MAX_OUTLINE_DEPTH || value_is_scalar(example) || example->count == 0)
        return properties;
    if (example->type == VALUE_LIST)
        return pair_of(arena, "items", outline_of(arena, example->items[0], depth + 1));
    FOR_MEMBERS (member, example)
        if (properties->count < MAX_OUTLINE_MEMBERS)
            value_add(arena, properties, member->key, outline_of(arena, member->value, depth + 1));
    return pair_of(arena, "properties", properties);
}

struct field field_of_response(struct openapi *api, struct node response)
{
    struct content content = content_of(api, response);
    const struct member *example =
        content.schema ? NULL : value_first_member(content_examples(api, &content));
    struct field field = {.facets.arena = api->arena};
    struct error unused;

    if (example &&
        schema_load(&content.schema, api->schemas, outline_of(api->arena, example->value, 0), &unused) < 0)
        return field;
    facets_add(&field.facets, content.schema);
    field.path = content.schema ? "$" : NULL;
    return field;
}

static struct field field_member(struct field object, const char *folded)
{
    struct arena *arena = object.facets.arena;
    const struct value *required = facets_names(&object.facets, "required");

    FOR_ITEMS (name, facets_names(&object.facets, "properties"))
        if (strcmp(words_folded(arena, name->text), folded) == 0)
            return (struct field){jsonpath_member(arena, object.path, value_bytes(name)),
                                  facets_of_member(&object.facets, value_bytes(name)),
                                  object.is_optional ||
                                      (required->count > 0 && !value_has_text(required, name))};
    return (struct field){.facets.arena = arena};
}

struct field field_at(struct field from, const char *names)
{
    struct arena *arena = from.facets.arena;
    char *rest = arena_strdup(arena, names);

    for (const char *name; from.path && (name = strsep(&rest, "."));) {
        if (strcmp(name, "0") == 0) {
            from.facets = facets_of_item(&from.facets, 0);
            from.path = from.facets.count > 0 ? arena_printf(arena, "%s[0]", from.path) : NULL;
        } else if (*name) {
            from = field_member(from, name);
        }
    }
    return from;
}
