/* The headers and query of a request. */
#include "parts.h"

#include "sample.h"
#include "signing.h"

#include <string.h>

static const struct value *documented_value(struct openapi *api, struct node parameter, const char *name)
{
    static const char *const keywords[] = {"const", "enum", "default", "example", "examples"};
    struct content content = content_of_parameter(api, parameter);
    const struct member *example = value_first_member(content_examples(api, &content));
    struct facets facets = facets_of_schema(api->arena, content.schema);

    if (example)
        return sample_copy(api->arena, example->value);
    for (size_t i = 0; i < COUNT_OF(keywords); i++)
        if (facets_keyword(&facets, keywords[i]))
            return sample_of(api->arena, content.schema, name);
    return NULL;
}

/* NULL if the parameter does not choose between test and live. */
static const struct value *test_side(struct openapi *api, struct node parameter)
{
    const char *name = node_text(parameter, "name");

    if (!test_mode_is_name(api->arena, name))
        return NULL;
    struct facets facets = facets_of_parameter(api, parameter);

    return test_mode_value(&facets, name, documented_value(api, parameter, name));
}

static const struct value *known_value(struct draft *draft, const struct endpoint *endpoint,
                                       struct node parameter, const char *variable)
{
    const char *name = node_text(parameter, "name"), *in = node_text(parameter, "in");
    const struct value *value = documented_value(&draft->api, parameter, name);

    if (words_meet(draft->arena, "authorization auth key apikey token secret signature password", name))
        return draft_secret(draft, variable, arena_printf(draft->arena, "the %s %s", in, name));
    if (words_meet(draft->arena, "request correlation interaction trace", name) &&
        strcmp(words_last(draft->arena, name), "id") == 0)
        return template_of(draft->arena, "${uuid()}");
    if (!value)
        return NULL;
    if (strcmp(in, "header") == 0 &&
        (!value_is_scalar(value) || value->type == VALUE_NULL || !text_is_one_line(value_bytes(value))))
        return NULL;
    return addresses_replace_in_parameter(draft, endpoint, parameter, value);
}

void request_add(struct arena *arena, struct value *request, const char *section, const char *name,
                 const struct value *value)
{
    const struct value *before = value_get(request, section);
    struct value *members = before ? value_clone(arena, before) : value_map(arena);

    value_set(arena, members, name, value);
    value_set(arena, request, section, members);
}

static bool is_credential(struct draft *draft, const char *header)
{
    struct node schemes = security_schemes(&draft->api);

    FOR_MEMBERS (member, schemes.value) {
        struct node scheme = node_get(&draft->api, schemes, member->key->text);
        bool is_key = strcmp(node_text(scheme, "type"), "apiKey") == 0;

        if (strcasecmp(header, is_key ? node_text(scheme, "name") : "Authorization") == 0)
            return true;
    }
    return false;
}

static bool is_sent_anyway(struct draft *draft, enum signing signing, const char *header)
{
    if (signing_writes(draft->arena, signing, header))
        return true;
    if (signing == SIGNING_SNAP_BI && strcasecmp(header, "Authorization") == 0)
        return true;
    return words_have("accept contenttype contentlength host", words_folded(draft->arena, header)) ||
           is_credential(draft, header);
}

/* What the request that made the resource had under that name. */
static const struct value *earlier_value(const struct operation *made, const char *name)
{
    if (!made)
        return NULL;
    const struct value *value = value_get(value_get(made->request, "query"), name);

    return value ? value : body_member(&made->body, name);
}

/* In OpenAPI 3.2, one parameter may describe the whole query, as a form. */
static void add_whole_query(struct draft *draft, struct value *request, const struct endpoint *endpoint,
                            struct node parameter)
{
    struct body query = body_new(draft->arena, endpoint->noun);

    query.content = content_of(&draft->api, parameter);
    if (!query.content.is_form || !query.content.schema ||
        !value_is_true(value_get(parameter.value, "required")))
        return;
    query.value = sample_of(draft->arena, query.content.schema, "");
    test_mode_set(&query);
    addresses_replace_in_body(draft, endpoint, &query);
    FOR_MEMBERS (member, query.value)
        request_add(draft->arena, request, "query", member->key->text, member->value);
}

bool parameters_add(struct draft *draft, struct value *request, const struct endpoint *endpoint,
                    const struct operation *made)
{
    struct arena *arena = draft->arena;
    struct nodes parameters = endpoint_parameters(&draft->api, endpoint);
    const struct value *key = key_of(&draft->api, endpoint).location;
    enum signing signing = signing_of(&draft->api, endpoint);
    bool is_whole = true;

    for (size_t i = 0; i < parameters.count; i++) {
        const char *name = node_text(parameters.items[i], "name"), *in = node_text(parameters.items[i], "in");
        const char *variable =
            arena_printf(arena, "API_%s_%s", words_upper(arena, in), words_upper(arena, name));
        bool is_header = strcmp(in, "header") == 0, is_key = value_is_text(value_get(key, in), name);

        if (strcmp(in, "querystring") == 0)
            add_whole_query(draft, request, endpoint, parameters.items[i]);
        if (!words_have("header query", in) || (is_key && !made) ||
            (!is_header && value_get(value_get(request, "query"), name)))
            continue;
        const struct value *value = test_side(&draft->api, parameters.items[i]);

        if ((!value && !value_is_true(value_get(parameters.items[i].value, "required"))) ||
            (is_header && is_sent_anyway(draft, signing, name)))
            continue;
        if (is_header && !text_is_header_name(name))
            openapi_fault(&draft->api, parameters.items[i].value, "\"%s\" cannot be the name of a header",
                          name);
        if (is_key)
            value = template_of(arena, "${uuid()}");
        if (!value && !is_header)
            value = earlier_value(made, name);
        if (!value)
            value = known_value(draft, endpoint, parameters.items[i], variable);
        /* What a later request asks for in its query is most likely about that one resource. */
        if (!value && made && !is_header) {
            is_whole = false;
            value = value_string(arena, "CHANGE_ME");
        }
        if (!value)
            value = draft_variable(draft, variable, arena_printf(arena, "the %s %s", in, name));
        /* It copies those before it. */
        if (!openapi_spend(&draft->api, i * 4 * sizeof(struct member), parameters.items[i].value))
            break;
        request_add(arena, request, is_header ? "headers" : "query", name, value);
    }
    return is_whole;
}
