/* The endpoints that list what an operation makes, and where they show and filter a field of its body. */
#include "parts.h"

#include "kontrak/data/jsonpath.h"

#include <string.h>

enum { MAX_LISTINGS = 6, MAX_MEMBERS = 40, MAX_INPUTS = 100 };

static bool lists(const struct endpoint *endpoint, const char *collection)
{
    if (strncmp(endpoint->shape, collection, strlen(collection)) != 0)
        return false;
    const char *rest = endpoint->shape + strlen(collection);

    if (strcmp(endpoint->method, "POST") == 0)
        return words_have("/search /list", rest);
    return words_have("GET QUERY", endpoint->method) &&
           (!*rest || words_have("/search /search/{} /list /all /pagination", rest));
}

const struct endpoint *endpoint_next_lister(const struct openapi *api, const struct endpoint *maker,
                                            const struct endpoint *after)
{
    const char *own = path_collection(api->arena, maker->shape), *top = path_without_parent(api->arena, own);

    for (size_t i = after ? (size_t)(after - api->endpoints) + 1 : 0; i < api->endpoint_count; i++) {
        const struct endpoint *endpoint = &api->endpoints[i];

        if (endpoint != maker && (lists(endpoint, own) || (top && lists(endpoint, top))))
            return endpoint;
    }
    return NULL;
}

/* 0 for a member that cannot be the list. */
static int merit_of_list(struct arena *arena, const char *name, const char *noun)
{
    if (words_meet(arena, "error errors warnings links included meta", name))
        return 0;
    if (strcmp(words_singular(arena, words_snake(arena, name)), noun) == 0)
        return 3;
    return words_have("data items results content records value", words_folded(arena, name)) ? 2 : 1;
}

static struct field list_in(struct field holder, const char *noun, int levels)
{
    struct arena *arena = holder.facets.arena;
    struct field best = {.facets.arena = arena};
    int most = 0, seen = 0;

    if (!holder.path || facets_keyword(&holder.facets, "items"))
        return holder;
    FOR_ITEMS (name, levels > 0 ? facets_names(&holder.facets, "properties") : NULL) {
        int merit = merit_of_list(arena, name->text, noun);

        if (merit <= most || seen++ >= MAX_MEMBERS)
            continue;
        struct field list = list_in(field_at(holder, words_folded(arena, name->text)), noun, levels - 1);
        struct field item = field_at(list, "0");

        if (item.path && facets_keyword(&item.facets, "properties")) {
            best = list;
            most = merit;
        }
    }
    return best;
}

static void read_inputs(struct openapi *api, struct listing *listing)
{
    struct nodes parameters = endpoint_parameters(api, listing->endpoint);

    for (size_t i = 0; i < parameters.count && i < MAX_INPUTS; i++) {
        struct node parameter = parameters.items[i];

        if (strcmp(node_text(parameter, "in"), "query") == 0)
            ARENA_PUSH(api->arena, listing->inputs, listing->input_count,
                       ((struct input){.name = node_text(parameter, "name"),
                                       .section = "query",
                                       .description = node_text(parameter, "description"),
                                       .facets = facets_of_parameter(api, parameter)}));
    }
    if (strcmp(listing->endpoint->method, "GET") == 0)
        return;
    struct facets body = facets_of_schema(api->arena, content_of_request(api, listing->endpoint).schema);
    const struct value *required = facets_names(&body, "required");

    FOR_ITEMS (name, facets_names(&body, "properties"))
        if (listing->input_count < MAX_INPUTS)
            ARENA_PUSH(api->arena, listing->inputs, listing->input_count,
                       ((struct input){name->text, "json", "", facets_of_member(&body, value_bytes(name)),
                                       value_has_text(required, name)}));
}

struct listings listings_of(struct openapi *api, const struct endpoint *maker)
{
    const struct error *earlier = openapi_take_fault(api);
    struct listings listings = {0};
    const struct endpoint *lister = NULL;

    for (size_t i = 0; i < MAX_LISTINGS && (lister = endpoint_next_lister(api, maker, lister)); i++) {
        struct nodes successes = endpoint_responses(api, lister, "2");
        struct listing listing = {.endpoint = lister, .noun = words_folded(api->arena, maker->noun)};

        if (successes.count == 0)
            continue;
        listing.response = successes.items[0];
        listing.page = field_of_response(api, listing.response);

        /* That is one resource, and its lists are of other things. */
        if (field_at(listing.page, arena_printf(api->arena, "%sid", listing.noun)).path)
            continue;
        struct field list = list_in(listing.page, maker->noun, 2);

        listing.path = list.path;
        listing.item = field_at(list, "0");
        read_inputs(api, &listing);
        if (!openapi_take_fault(api) && listing.item.path) {
            listing.item.path = "@";
            ARENA_PUSH(api->arena, listings.items, listings.count, listing);
        }
    }
    api->fault = earlier;
    return listings;
}

static const char *shown_at(const struct listing *listing, const char *names)
{
    struct field field = field_at(listing->item, names);

    if (field.path)
        return value_is_true(facets_keyword(&field.facets, "writeOnly")) ? NULL : field.path;
    if (strcmp(names, "metadata.reference") != 0)
        return NULL;
    field = field_at(listing->item, "metadata");
    return field.path ? jsonpath_member(field.facets.arena, field.path, bytes_of("reference")) : NULL;
}

const char *listing_shows(const struct listing *listing, const char *names)
{
    struct arena *arena = listing->item.facets.arena;
    const char *bare = names_unwrapped(arena, names, listing->noun), *path = shown_at(listing, bare);

    if (!path)
        path = shown_at(listing, names);
    return path ? path : shown_at(listing, arena_printf(arena, "%s.%s", listing->noun, bare));
}

/* As in reference, filter[reference], order_reference and reference_pattern. */
static bool filters_by(struct arena *arena, const char *input, const char *noun, const char *field)
{
    const char *const starts[] = {"", "filter", "filters", noun};
    const char *folded = words_folded(arena, input);

    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        const char *head = arena_printf(arena, "%s%s", starts[i], field), *rest = folded + strlen(head);

        if (strncmp(folded, head, strlen(head)) == 0 &&
            (!*rest || words_have("eq equals exact pattern contains like prefix", rest)))
            return true;
    }
    return false;
}

const struct input *listing_filter(const struct listing *listing, const char *names)
{
    struct arena *arena = listing->item.facets.arena;
    const char *field = words_folded(arena, names_unwrapped(arena, names, listing->noun));

    for (size_t i = 0; i < listing->input_count; i++)
        if (filters_by(arena, listing->inputs[i].name, listing->noun, field))
            return &listing->inputs[i];
    /* A search for any text need not cover this field. */
    for (size_t i = 0; i < listing->input_count; i++)
        if (words_have("q search", listing->inputs[i].name) &&
            text_mentions(words_folded(arena, listing->inputs[i].description), field))
            return &listing->inputs[i];
    return NULL;
}
