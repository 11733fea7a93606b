/* A document's endpoints, and what each takes and answers. */
#include "kontrak/draft/words.h"
#include "openapi.h"

#include <string.h>

enum { STEPS_OF_A_COMPARISON = 16 };

void endpoints_read(struct openapi *api)
{
    static const char *const methods[][2] = {
        {"post", "POST"}, {"put", "PUT"}, {"get", "GET"}, {"delete", "DELETE"}, {"query", "QUERY"}};
    struct node paths = node_get(api, api->root, "paths");

    api->places_security = value_get(api->root.value, "security");
    FOR_MEMBERS (member, paths.value) {
        if (*member->key->text != '/')
            continue;
        struct endpoint endpoint = {.path = member->key->text,
                                    .item = node_get(api, paths, member->key->text)};

        endpoint.shape = path_shape(api->arena, bytes_of(endpoint.path));
        endpoint.noun = path_noun(api->arena, endpoint.shape);
        for (size_t i = 0; i < COUNT_OF(methods); i++) {
            endpoint.method = methods[i][1];
            endpoint.node = node_get(api, endpoint.item, methods[i][0]);
            /* Each is compared with the others, and its words are read. */
            if (value_is(endpoint.node.value, VALUE_MAP) &&
                openapi_spend(api,
                              api->endpoint_count + strlen(node_text(endpoint.node, "summary")) +
                                  strlen(node_text(endpoint.node, "operationId")),
                              member->key))
                ARENA_PUSH(api->arena, api->endpoints, api->endpoint_count, endpoint);
            api->places_security =
                api->places_security || value_count(value_get(endpoint.node.value, "security")) > 0;
        }
    }
}

const struct endpoint *endpoint_find(const struct openapi *api, const char *method, const char *shape)
{
    for (size_t i = 0; i < api->endpoint_count; i++)
        if (strcmp(api->endpoints[i].shape, shape) == 0 && strcmp(api->endpoints[i].method, method) == 0)
            return &api->endpoints[i];
    return NULL;
}

const struct endpoint *endpoint_of_item(const struct openapi *api, const char *method,
                                        const struct endpoint *maker)
{
    const char *own = path_collection(api->arena, maker->shape), *top = path_without_parent(api->arena, own);
    const struct endpoint *below = endpoint_find(api, method, arena_printf(api->arena, "%s/{}", own));

    if (below || !top || text_ends_with(maker->shape, "{}"))
        return below;
    return endpoint_find(api, method, arena_printf(api->arena, "%s/{}", top));
}

const struct value *endpoint_security(const struct openapi *api, const struct endpoint *endpoint)
{
    const struct value *own = value_get(endpoint->node.value, "security");
    const struct value *security = own ? own : value_get(api->root.value, "security");

    return value_item(security, 0) ? security : NULL;
}

bool endpoint_is_public(const struct openapi *api, const struct endpoint *endpoint)
{
    const struct value *security = endpoint_security(api, endpoint);

    FOR_ITEMS (requirement, security)
        if (value_count(requirement) == 0)
            return true;
    return !security && (api->places_security || value_get(endpoint->node.value, "security"));
}

bool endpoint_has_status(const struct endpoint *endpoint, const char *status)
{
    return value_get(value_get(endpoint->node.value, "responses"), status);
}

static bool has_parameter(struct nodes parameters, struct node parameter)
{
    for (size_t i = 0; i < parameters.count; i++)
        if (strcasecmp(node_text(parameters.items[i], "name"), node_text(parameter, "name")) == 0 &&
            strcmp(node_text(parameters.items[i], "in"), node_text(parameter, "in")) == 0)
            return true;
    return false;
}

struct nodes endpoint_parameters(struct openapi *api, const struct endpoint *endpoint)
{
    struct node lists[] = {node_get(api, endpoint->node, "parameters"),
                           node_get(api, endpoint->item, "parameters")};
    struct nodes parameters = {0};

    for (size_t l = 0; l < COUNT_OF(lists); l++) {
        for (size_t i = 0; i < value_count(lists[l].value); i++) {
            struct node parameter = node_item(api, lists[l], i);
            size_t length = strlen(node_text(parameter, "name"));

            if (length > 0 &&
                openapi_spend(api, (parameters.count + 1) * (STEPS_OF_A_COMPARISON + length),
                              parameter.value) &&
                !has_parameter(parameters, parameter))
                ARENA_PUSH(api->arena, parameters.items, parameters.count, parameter);
        }
    }
    return parameters;
}

struct nodes endpoint_responses(struct openapi *api, const struct endpoint *endpoint, const char *classes)
{
    struct node all = node_get(api, endpoint->node, "responses");
    struct nodes responses = {0};

    FOR_MEMBERS (member, all.value)
        if (*member->key->text && strchr(classes, *member->key->text))
            ARENA_PUSH(api->arena, responses.items, responses.count, node_get(api, all, member->key->text));
    return responses;
}

struct node security_schemes(struct openapi *api)
{
    if (api->is_swagger)
        return node_get(api, api->root, "securityDefinitions");
    return node_get(api, node_get(api, api->root, "components"), "securitySchemes");
}
