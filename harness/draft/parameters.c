/* The path, headers and query of a request. */
#include "parts.h"

#include "kontrak/base/encoding.h"
#include "sample.h"

#include <string.h>

const struct value *path_names(struct arena *arena, const char *path)
{
    struct value *names = value_list(arena);

    for (const char *end; (path = strchr(path, '{')) && (end = strchr(path, '}')); path = end)
        value_append(
            arena, names,
            value_from_bytes(arena, (struct bytes){arena_copy(arena, path + 1, (size_t)(end - path - 1)),
                                                   (size_t)(end - path - 1)}));
    return names;
}

const char *path_fill(struct arena *arena, const char *path, const struct value *values)
{
    struct buffer filled = buffer_new(arena);

    /* Some documents tell two operations at one path apart by a fragment. */
    for (size_t used = 0; *path && *path != '#'; path++) {
        if (*path == '{' && strchr(path, '}') && used < value_count(values)) {
            buffer_add_string(&filled, values->items[used++]->text);
            path = strchr(path, '}');
        } else if ((unsigned char)*path <= ' ' || *path == '{' ||
                   (*path == '$' && (path[1] == '{' || !path[1]))) {
            percent_encode(&filled, (struct bytes){path, 1});
        } else {
            buffer_add_char(&filled, *path);
        }
    }
    return filled.data;
}

static const struct value *documented_value(struct openapi *api, struct node parameter, const char *name)
{
    struct content content = content_of_parameter(api, parameter);
    const struct member *example = value_first_member(content_examples(api, &content));
    struct facets facets = {.arena = api->arena};

    if (example)
        return sample_copy(api->arena, example->value);
    facets_add(&facets, content.schema);
    for (const char *const *sign =
             (const char *const[]){"const", "enum", "default", "example", "examples", NULL};
         *sign; sign++)
        if (facets_keyword(&facets, *sign))
            return sample_of(api->arena, content.schema, name);
    return NULL;
}

static const struct value *known_value(struct draft *draft, struct node parameter, const char *variable)
{
    const char *name = node_text(parameter, "name");
    const struct value *value = documented_value(&draft->api, parameter, name);

    if (words_meet(draft->arena, "authorization auth key apikey token secret signature password", name))
        return draft_secret(draft, variable,
                            arena_printf(draft->arena, "the %s %s", node_text(parameter, "in"), name));
    if (words_meet(draft->arena, "request correlation interaction trace", name) &&
        strcmp(words_last(draft->arena, name), "id") == 0)
        return template_of(draft->arena, "${uuid()}");
    if (strcmp(node_text(parameter, "in"), "header") == 0)
        return value_is_scalar(value) && value->type != VALUE_NULL && text_is_one_line(value_bytes(value))
                   ? value
                   : NULL;
    return value;
}

void request_add(struct arena *arena, struct value *request, const char *section, const char *name,
                 const struct value *value)
{
    const struct value *before = value_get(request, section);
    struct value *members = before ? value_clone(arena, before) : value_map(arena);

    value_set(arena, members, name, value);
    value_set(arena, request, section, members);
}

static bool is_sent_anyway(struct draft *draft, const char *name, bool is_header)
{
    return is_header &&
           (words_have("accept contenttype contentlength host", words_folded(draft->arena, name)) ||
            is_credential(draft, name));
}

/* What the request that made the resource had under that name. */
static const struct value *earlier_value(const struct operation *made, const char *name)
{
    const struct value *value = made ? value_get(value_get(made->request, "query"), name) : NULL;

    return value || !made ? value : value_get(made->body.value, name);
}

bool parameters_add(struct draft *draft, struct value *request, const struct endpoint *endpoint,
                    const struct operation *made)
{
    struct arena *arena = draft->arena;
    struct nodes parameters = endpoint_parameters(&draft->api, endpoint);
    const struct value *key = key_of(&draft->api, endpoint).location;
    bool is_whole = true;

    for (size_t i = 0; i < parameters.count; i++) {
        const char *name = node_text(parameters.items[i], "name"), *in = node_text(parameters.items[i], "in");
        const char *variable =
            arena_printf(arena, "API_%s_%s", words_upper(arena, in), words_upper(arena, name));
        bool is_header = strcmp(in, "header") == 0, is_key = value_is_text(value_get(key, in), name);

        if (!words_have("header query", in) ||
            !value_is_true(value_get(parameters.items[i].value, "required")) || (is_key && !made) ||
            is_sent_anyway(draft, name, is_header))
            continue;
        if (is_header && !text_is_header_name(name))
            openapi_fault(&draft->api, parameters.items[i].value, "\"%s\" cannot be the name of a header",
                          name);
        const struct value *value = is_key      ? template_of(arena, "${uuid()}")
                                    : is_header ? NULL
                                                : earlier_value(made, name);

        if (!value && !(value = known_value(draft, parameters.items[i], variable))) {
            /* What a later request asks for in its query is most likely about that one resource. */
            is_whole = is_whole && (is_header || !made);
            value = is_header || !made
                        ? template_of(arena, "%s",
                                      draft_env(draft, variable, arena_printf(arena, "the %s %s", in, name)))
                        : value_string(arena, "CHANGE_ME");
        }
        /* It copies those before it. */
        if (!openapi_spend(&draft->api, i * 4 * sizeof(struct member), parameters.items[i].value))
            break;
        request_add(arena, request, is_header ? "headers" : "query", name, value);
    }
    return is_whole;
}
