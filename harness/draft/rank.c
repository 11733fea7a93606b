/* Names the endpoints that write, and judges which of them create something and are the best to audit. */
#include "parts.h"

#include <string.h>

enum {
    SCORE_KEY = 12,
    SCORE_MONEY = 10,
    SCORE_LIST = 5,
    SCORE_SIGN = 3,
    SCORE_PARAMETER = -4,
    SCORE_DEPRECATED = -20
};

static const char making_verbs[] =
    "create creates add adds new register registers place places submit submits make makes";
static const char other_verbs[] =
    "get gets list lists search searches query find fetch retrieve retrieves lookup check validate verify "
    "preview calculate "
    "login logout signin refresh update updates patch set delete remove cancel void confirm "
    "reset restart rotate resend retry recover test ping";
static const char money[] = "payment order charge refund transfer payout transaction invoice";

static bool is_put(const struct endpoint *endpoint)
{
    return strcmp(endpoint->method, "PUT") == 0;
}

static bool says_create(struct arena *arena, const struct endpoint *endpoint)
{
    return words_have("create creates", words_first(arena, node_text(endpoint->node, "summary"))) ||
           words_meet(arena, "create", node_text(endpoint->node, "operationId"));
}

/* As in /charges/{accountId}. */
static bool ends_in_foreign_id(struct arena *arena, const struct endpoint *endpoint)
{
    const char *name = words_snake(arena, strrchr(endpoint->path, '{'));

    return text_ends_with(name, "_id") && !text_mentions(name, words_last(arena, endpoint->noun));
}

/* A write to one item creates it where that is the only way to make one. */
static bool takes_name(const struct openapi *api, const struct endpoint *endpoint)
{
    if (!words_have("POST PUT", endpoint->method) || !text_ends_with(endpoint->shape, "/{}") ||
        endpoint_find(api, "POST", path_collection(api->arena, endpoint->shape)))
        return false;
    if (is_put(endpoint))
        return endpoint_has_status(endpoint, "201") || says_create(api->arena, endpoint);
    return says_create(api->arena, endpoint) && !ends_in_foreign_id(api->arena, endpoint);
}

static const char *plain_name(struct arena *arena, const struct endpoint *endpoint)
{
    const char *name = words_snake(arena, node_text(endpoint->node, "operationId"));
    /* Generators append the route to the name of its function. */
    const char *route = arena_printf(arena, "_%s_%s", words_snake(arena, endpoint->path),
                                     words_snake(arena, endpoint->method));

    if (text_ends_with(name, route))
        return arena_copy(arena, name, strlen(name) - strlen(route));
    return *name ? name : arena_printf(arena, "%s_%s", endpoint->creates ? "create" : "post", endpoint->noun);
}

static const char *new_name(struct arena *arena, const struct endpoint *endpoint, struct value *uses)
{
    const char *plain = plain_name(arena, endpoint), *name = plain;
    size_t count = value_size(value_get(uses, plain));

    while (value_get(uses, name))
        name = arena_printf(arena, "%s_%zu", plain, ++count);
    value_set(arena, uses, plain, value_integer(arena, (long long)count));
    value_set(arena, uses, name, value_integer(arena, 1));
    return name;
}

static void judge(struct openapi *api, struct endpoint *endpoint)
{
    struct arena *arena = api->arena;
    const char *verb = words_first(arena, node_text(endpoint->node, "summary")),
               *last = strrchr(endpoint->shape, '/');
    bool says_so = words_have(making_verbs, verb) ||
                   words_meet(arena, making_verbs, node_text(endpoint->node, "operationId"));
    bool has_key = key_of(api, endpoint).location, has_201 = endpoint_has_status(endpoint, "201");
    bool is_read = endpoint_of_item(api, "GET", endpoint), is_collection = last && text_ends_with(last, "s");
    bool is_action = words_have(other_verbs, words_first(arena, last)) ||
                     words_have("token auth", words_folded(arena, last));
    bool is_other = words_have(other_verbs, verb) || text_ends_with(endpoint->shape, "{}");

    if (endpoint->takes_name)
        endpoint->creates = true;
    else if (is_action && !is_collection)
        endpoint->creates = says_so && !is_other && (has_201 || is_read);
    else
        endpoint->creates = has_201 || (!is_other && (says_so || is_read || is_collection || has_key));
    endpoint->is_step = (strstr(endpoint->shape, "{}/") && !is_collection && !is_read) ||
                        (!says_so && text_mentions(node_text(endpoint->node, "summary"), "an existing"));
    endpoint->score = (has_key ? SCORE_KEY : 0) + (words_have(money, endpoint->noun) ? SCORE_MONEY : 0) +
                      (endpoint_next_lister(api, endpoint, NULL) ? SCORE_LIST : 0) +
                      SCORE_SIGN * (says_so + has_201 + is_read) +
                      SCORE_PARAMETER * (int)path_names(arena, endpoint->path)->count +
                      (value_is_true(value_get(endpoint->node.value, "deprecated")) ? SCORE_DEPRECATED : 0);
}

void rank_endpoints(struct openapi *api)
{
    struct value *uses = value_map(api->arena);

    for (struct endpoint *endpoint = api->endpoints;
         endpoint && endpoint < api->endpoints + api->endpoint_count; endpoint++) {
        endpoint->takes_name = takes_name(api, endpoint);
        if (!endpoint->takes_name && strcmp(endpoint->method, "POST") != 0)
            continue;
        judge(api, endpoint);
        endpoint->name = new_name(api->arena, endpoint, uses);
    }
    /* It comes up again if that endpoint is drafted. */
    openapi_take_fault(api);
}
