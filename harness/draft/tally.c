/* An endpoint that counts things by a field, as /orders/count?reference= and /ledger/{kind}/{reference} do.
 */
#include "parts.h"

#include <string.h>

struct tally {
    struct value *path_values;
    const char *filter; /* the query parameter that takes the ref, if the path does not */
    bool has_ref, has_kind;
};

static const struct value *kind_among(struct openapi *api, struct node parameter, const char *noun)
{
    struct facets facets = facets_of_parameter(api, parameter);

    FOR_ITEMS (choice, facets_keyword(&facets, "enum"))
        if (strcmp(words_singular(api->arena, words_snake(api->arena, value_text(choice))), noun) == 0)
            return value_string(api->arena, path_fill(api->arena, choice->text, NULL));
    return NULL;
}

/* False if the path has a parameter that is neither the ref nor the kind of thing. */
static bool read_tally(struct tally *tally, struct openapi *api, const struct operation *operation,
                       const struct endpoint *counter, const struct value *spelling)
{
    struct nodes parameters = endpoint_parameters(api, counter);
    struct value *by_name = value_map(api->arena);

    for (size_t i = 0; i < parameters.count; i++) {
        const char *name = node_text(parameters.items[i], "name"), *in = node_text(parameters.items[i], "in");
        bool is_ref = strcmp(words_folded(api->arena, name), operation->body.ref->folded) == 0;
        const struct value *value = spelling;

        if (is_ref && strcmp(in, "query") == 0)
            tally->filter = name;
        if (strcmp(in, "path") != 0)
            continue;
        if (!is_ref && !(value = kind_among(api, parameters.items[i], operation->endpoint->noun)))
            return false;
        tally->has_ref = tally->has_ref || is_ref;
        tally->has_kind = tally->has_kind || !is_ref;
        value_set(api->arena, by_name, name, value);
    }
    FOR_ITEMS (name, path_names(api->arena, counter->path)) {
        if (!value_get(by_name, name->text))
            return false;
        value_append(api->arena, tally->path_values, value_get(by_name, name->text));
    }
    return tally->has_ref || tally->filter;
}

static const struct value *probe_at(struct draft *draft, const struct operation *operation,
                                    const struct endpoint *counter, const struct value *spelling, bool is_own)
{
    struct tally tally = {.path_values = value_list(draft->arena)};

    if (!read_tally(&tally, &draft->api, operation, counter, spelling) || !(is_own || tally.has_kind))
        return NULL;
    struct nodes successes = endpoint_responses(&draft->api, counter, "2");
    struct field count = {0};

    if (successes.count > 0)
        count = field_at(field_of_response(&draft->api, successes.items[0]), "count");
    if (!count.path)
        return NULL;
    struct value *request = request_at(draft, counter, tally.path_values, false);

    if (tally.filter)
        request_add(draft->arena, request, "query", tally.filter, spelling);
    value_set(draft->arena, request, "count", value_string(draft->arena, count.path));
    return parameters_add(draft, request, counter, operation) ? request : NULL;
}

const struct value *tally_probe(struct draft *draft, const struct operation *operation)
{
    const struct value *spelling =
        operation->body.ref ? spot_now(&operation->body, operation->body.ref) : NULL;
    const char *own =
        arena_printf(draft->arena, "%s/count", path_collection(draft->arena, operation->endpoint->shape));

    for (size_t i = 0; spelling && i < draft->api.endpoint_count; i++) {
        const struct endpoint *counter = &draft->api.endpoints[i];
        bool is_own = strcmp(counter->shape, own) == 0;

        if (strcmp(counter->method, "GET") != 0 ||
            !(is_own || text_mentions(words_folded(draft->arena, strchr(counter->path, '{')),
                                      operation->body.ref->folded)))
            continue;
        const struct value *probe = probe_at(draft, operation, counter, spelling, is_own);

        if (!openapi_take_fault(&draft->api) && probe)
            return probe;
    }
    return NULL;
}
