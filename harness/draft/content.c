/* The media type, schema, examples and fields of a body. */
#include "kontrak/data/jsonpath.h"
#include "kontrak/draft/words.h"
#include "openapi.h"

#include <string.h>

enum media_rank { MEDIA_OTHER, MEDIA_MULTIPART, MEDIA_FORM, MEDIA_ANY, MEDIA_LIKE_JSON, MEDIA_JSON };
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
    if (strcasecmp(type, "application/x-www-form-urlencoded") == 0)
        return MEDIA_FORM;
    return strcasecmp(type, "multipart/form-data") == 0 ? MEDIA_MULTIPART : MEDIA_OTHER;
}

static void load_schema(struct content *content, struct openapi *api)
{
    const struct value *written = value_get(content->node.value, "schema");
    const char *reference = value_text(value_get(written, "$ref"));

    if (!written || (written->type == VALUE_MAP && written->count == 0))
        return;
    bool is_alias = written->count == 1 && reference && strncmp(reference, "#/", 2) == 0;
    const struct error *earlier = api->fault;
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
    content->pointer = NULL;
    content->fault = memcpy(ARENA_NEW(api->arena, struct error), &err, sizeof err);
    content->schema = schema_repaired(api, node_get(api, content->node, "schema"));
    api->fault = earlier;
}

/* Whether it is better than the best so far, and has become the content's type. */
static bool take_type(struct content *content, enum media_rank *best, struct arena *arena,
                      const struct value *type)
{
    if (type->type != VALUE_STRING || !text_is_one_line(value_bytes(type)))
        return false;
    enum media_rank rank = rank_of(arena, type->text);

    if (rank <= *best)
        return false;
    *best = rank;
    content->type = rank == MEDIA_LIKE_JSON ? type->text : NULL;
    content->is_form = rank == MEDIA_FORM;
    content->is_multipart = rank == MEDIA_MULTIPART;
    return true;
}

struct content content_of(struct openapi *api, struct node holder)
{
    struct node types = node_get(api, holder, "content");
    struct content content = {0};
    enum media_rank best = MEDIA_OTHER;

    if (api->is_swagger)
        content.node = holder;
    FOR_MEMBERS (member, types.value)
        if (take_type(&content, &best, api->arena, member->key))
            content.node = node_get(api, types, member->key->text);
    content.is_foreign = !content.node.value && value_count(types.value) > 0;
    load_schema(&content, api);
    return content;
}

/* Swagger gives each field of a form as a parameter. */
static struct node form_of_parameters(struct openapi *api, struct nodes parameters)
{
    struct arena *arena = api->arena;
    struct value *properties = value_map(arena), *required = value_list(arena);

    for (size_t i = 0; i < parameters.count; i++) {
        const char *name = node_text(parameters.items[i], "name");

        if (strcmp(node_text(parameters.items[i], "in"), "formData") != 0)
            continue;
        value_set(arena, properties, name, parameters.items[i].value);
        if (value_is_true(value_get(parameters.items[i].value, "required")))
            value_append(arena, required, value_string(arena, name));
    }
    struct value *schema = value_pair(arena, "properties", properties);

    value_set(arena, schema, "required", required);
    return (struct node){properties->count > 0 ? schema : NULL, api->root.file, ""};
}

static bool has_file_parameter(struct nodes parameters)
{
    for (size_t i = 0; i < parameters.count; i++)
        if (strcmp(node_text(parameters.items[i], "type"), "file") == 0)
            return true;
    return false;
}

static struct content content_of_swagger_request(struct openapi *api, const struct endpoint *endpoint)
{
    const struct value *own = value_get(endpoint->node.value, "consumes"),
                       *types = own ? own : value_get(api->root.value, "consumes");
    struct nodes parameters = endpoint_parameters(api, endpoint);
    struct content content = {.node = form_of_parameters(api, parameters)};
    enum media_rank best = MEDIA_OTHER;

    FOR_ITEMS (type, types)
        take_type(&content, &best, api->arena, type);
    if (content.node.value) {
        content.schema = schema_repaired(api, content.node);
        content.type = NULL;
        content.is_multipart = content.is_multipart || has_file_parameter(parameters);
        content.is_form = !content.is_multipart;
    }
    for (size_t i = 0; !content.node.value && i < parameters.count; i++) {
        if (strcmp(node_text(parameters.items[i], "in"), "body") == 0) {
            content.node = parameters.items[i];
            load_schema(&content, api);
        }
    }
    if (!content.node.value)
        return (struct content){0};
    if (best == MEDIA_OTHER && value_count(types) > 0)
        return (struct content){.is_foreign = true};
    return content;
}

struct content content_of_request(struct openapi *api, const struct endpoint *endpoint)
{
    if (api->is_swagger)
        return content_of_swagger_request(api, endpoint);
    return content_of(api, node_get(api, endpoint->node, "requestBody"));
}

struct content content_of_parameter(struct openapi *api, struct node parameter)
{
    struct content content = {.node = parameter};

    if (api->is_swagger)
        content.schema = schema_repaired(api, parameter);
    else
        load_schema(&content, api);
    return content;
}

struct facets facets_of_parameter(struct openapi *api, struct node parameter)
{
    return facets_of_schema(api->arena, content_of_parameter(api, parameter).schema);
}

const struct value *content_examples(struct openapi *api, const struct content *content)
{
    const struct error *earlier = api->fault;
    struct node named = node_get(api, content->node, "examples");
    struct value *examples = value_map(api->arena);

    if (value_get(content->node.value, "example"))
        value_set(api->arena, examples, "", value_get(content->node.value, "example"));
    FOR_MEMBERS (member, named.value) {
        const struct value *example = node_get(api, named, member->key->text).value;
        const struct value *value = api->is_swagger ? example : value_get(example, "dataValue");

        if (!value)
            value = value_get(example, "value");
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
        return value_pair(arena, "items", outline_of(arena, example->items[0], depth + 1));
    FOR_MEMBERS (member, example)
        if (properties->count < MAX_OUTLINE_MEMBERS)
            value_add(arena, properties, member->key, outline_of(arena, member->value, depth + 1));
    return value_pair(arena, "properties", properties);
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
