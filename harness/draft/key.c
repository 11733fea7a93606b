/* Where an endpoint takes its idempotency key, and what the document says of it. */
#include "signing.h"

#include "kontrak/data/jsonpath.h"

#include <string.h>

enum { UUID_LENGTH = 36, MAX_KEY_LENGTH = 65536 };

bool key_is_name(struct arena *arena, const char *name, const char *description)
{
    const char *folded = words_folded(arena, name);
    bool is_request_id = text_ends_with(folded, "requestid") ||
                         words_have("clienttoken clientrequesttoken requestkey", folded);

    return (text_mentions(folded, "idempoten") &&
            words_have("key id token idempotency", words_last(arena, name))) ||
           words_have("idempotencykey paypalrequestid", folded) ||
           (is_request_id && text_mentions(description, "idempoten"));
}

/* The checks send letters and digits up to that length, which a key of a set form would not take. */
static const struct value *max_length_of(const struct facets *facets)
{
    const struct value *most = facets_keyword(facets, "maxLength");

    if (!most || value_size(most) == 0 || value_size(most) > MAX_KEY_LENGTH ||
        (value_size(most) >= UUID_LENGTH &&
         text_mentions(value_text(facets_keyword(facets, "format")), "uuid")))
        return NULL;
    return value_integer(facets->arena, (long long)value_size(most));
}

static struct key key_in_body(struct openapi *api, const struct endpoint *endpoint)
{
    struct facets body = facets_of_schema(api->arena, content_of_request(api, endpoint).schema);

    FOR_ITEMS (name, facets_names(&body, "properties")) {
        struct facets member = facets_of_member(&body, value_bytes(name));
        const char *description = value_text(facets_keyword(&member, "description"));

        if (key_is_name(api->arena, name->text, description) && text_is_header_name(name->text) &&
            !value_is_true(facets_keyword(&member, "readOnly")))
            return (struct key){value_string(api->arena, jsonpath_member(api->arena, "$", value_bytes(name))),
                                value_has_text(facets_names(&body, "required"), name), max_length_of(&member),
                                description};
    }
    return (struct key){0};
}

struct key key_of(struct openapi *api, const struct endpoint *endpoint)
{
    struct nodes parameters = endpoint_parameters(api, endpoint);
    bool is_snap_bi = signing_of(api, endpoint) == SIGNING_SNAP_BI;

    for (size_t i = 0; i < parameters.count; i++) {
        struct node parameter = parameters.items[i];
        const char *name = node_text(parameter, "name"), *in = node_text(parameter, "in");

        if (!words_have("header query", in) || !text_is_header_name(name))
            continue;
        if (!key_is_name(api->arena, name, node_text(parameter, "description")) &&
            !(is_snap_bi && strcasecmp(name, SNAP_BI_KEY_HEADER) == 0))
            continue;
        struct facets facets = facets_of_parameter(api, parameter);

        return (struct key){value_pair(api->arena, in, value_string(api->arena, name)),
                            value_is_true(value_get(parameter.value, "required")), max_length_of(&facets),
                            node_text(parameter, "description")};
    }
    /* Stripe takes one on every POST, and its document does not repeat that. */
    if (server_is_under(api, endpoint, "stripe.com"))
        return (struct key){
            .location = value_pair(api->arena, "header", value_string(api->arena, "Idempotency-Key"))};
    return key_in_body(api, endpoint);
}

const struct value *key_section(struct draft *draft, const struct operation *operation)
{
    const struct endpoint *endpoint = operation->endpoint;
    const struct key *key = &operation->key;
    struct arena *arena = draft->arena;
    bool has_400 = endpoint_has_status(endpoint, "400"), has_422 = endpoint_has_status(endpoint, "422");

    if (!key->location)
        return NULL;
    struct value *section = value_pair(arena, "key", key->location);

    if (key->is_required)
        value_set(arena, section, "required", &value_true);
    if (key->max_length)
        value_set(arena, section, "max_length", key->max_length);
    if (key->is_required && has_422 && (!has_400 || value_is_scalar(key->location)))
        value_set(arena, section, "missing", tree_of(arena, "[400, 422]"));
    if (!draft->preset && has_400 && !has_422 && !endpoint_has_status(endpoint, "409"))
        value_set(arena, section, "mismatch", tree_of(arena, "[400, 409, 422]"));
    return section;
}
