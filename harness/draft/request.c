/* An operation's request, with the steps that make what it depends on, and where its response has the id. */
#include "parts.h"

#include <string.h>

enum { MAX_SETUP_DEPTH = 3, MAX_SETUP_STEPS = 8 };

/* The making of one operation. */
struct making {
    struct draft *draft;
    struct value *setup;
    struct value *captures; /* the variable that holds an endpoint's id, by the endpoint's name */
    size_t depth, attempts;
};

struct field operation_field(const struct operation *operation, const char *folded)
{
    struct arena *arena = operation->response.facets.arena;
    const char *const wrappers[] = {"", "data", "result", words_folded(arena, operation->endpoint->noun)};
    struct field field = {0};

    for (size_t i = 0; !field.path && *folded && i < COUNT_OF(wrappers); i++)
        field = field_at(operation->response, arena_printf(arena, "%s.%s", wrappers[i], folded));
    return field.path && !facets_keyword(&field.facets, "properties") ? field : (struct field){0};
}

/* A path that takes {event_type_name} is looking for event_type_name, type_name or name. But beside an `id`,
 * the refund_id of a {terminal_refund_id} is that of something else. */
static struct field find_id(const struct operation *operation, const char *parameter)
{
    struct arena *arena = operation->response.facets.arena;
    const char *const names[] = {"id", arena_printf(arena, "%sid", operation->endpoint->noun), "uuid",
                                 "pspReference", "sid"};
    struct field id = operation_field(operation, words_folded(arena, parameter));
    const char *rest = words_snake(arena, parameter);

    if (!id.path && text_ends_with(rest, "_id"))
        id = operation_field(operation, "id");
    while (!id.path && (rest = strchr(rest, '_')))
        id = operation_field(operation, words_folded(arena, ++rest));
    for (size_t i = 0; !id.path && i < COUNT_OF(names); i++)
        id = operation_field(operation, words_folded(arena, names[i]));
    return id;
}

static void read_response(struct openapi *api, struct operation *operation)
{
    struct nodes successes = endpoint_responses(api, operation->endpoint, "2");
    const struct endpoint *item = operation->reader ? operation->reader : operation->remover;
    const struct value *names = path_names(api->arena, item ? item->path : "");

    operation->response.facets.arena = api->arena;
    for (size_t i = 0; !operation->response.path && i < successes.count; i++)
        operation->response = field_of_response(api, successes.items[i]);
    operation->id = find_id(operation, value_text(value_item(names, names->count - 1)));
}

static struct operation build(struct making *making, const struct endpoint *endpoint, const char *key_text);

static const struct value *step_of(struct arena *arena, const struct operation *parent, const char *variable)
{
    const struct value *header = value_get(parent->key.location, "header"),
                       *query = value_get(parent->key.location, "query");
    struct value *step = value_clone(arena, parent->request);

    if (header || query)
        request_add(arena, step, header ? "headers" : "query", value_text(header ? header : query),
                    template_of(arena, "${uuid()}"));
    request_add(arena, step, "capture", variable, value_string(arena, parent->id.path));
    return step;
}

/* The variable that a step of the setup fills with the id of a new `parent`; NULL if there can be no such
 * step. */
static const char *capture_of(struct making *making, const struct endpoint *parent)
{
    struct arena *arena = making->draft->arena;
    struct openapi *api = &making->draft->api;

    if (!parent || !parent->creates)
        return NULL;
    if (value_get(making->captures, parent->name) || making->depth == MAX_SETUP_DEPTH ||
        making->attempts++ >= MAX_SETUP_STEPS || api->fault) {
        const struct value *known = value_get(making->captures, parent->name);

        return value_is(known, VALUE_STRING) ? known->text : NULL;
    }
    value_set(arena, making->captures, parent->name, &value_null);
    making->depth++;
    struct operation operation = build(making, parent, "${uuid()}");
    const char *variable = arena_printf(arena, "%s_id", parent->noun);

    making->depth--;
    if (openapi_take_fault(api) || !operation.id.path || operation.lacks_amount ||
        body_misfit(&operation.body))
        return NULL;
    FOR_MEMBERS (other, making->captures)
        if (value_is_text(other->value, variable))
            variable = arena_printf(arena, "%s_%zu", variable, making->setup->count + 1);
    value_append(arena, making->setup, step_of(arena, &operation, variable));
    value_set(arena, making->captures, parent->name, value_string(arena, variable));
    return variable;
}

static const char *chosen_name(struct openapi *api, const struct endpoint *endpoint, const char *name)
{
    struct nodes parameters = endpoint_parameters(api, endpoint);

    for (size_t i = 0; i < parameters.count; i++)
        if (strcmp(node_text(parameters.items[i], "name"), name) == 0 &&
            !ref_fits(api->arena, content_of_parameter(api, parameters.items[i]).schema))
            openapi_fault(api, parameters.items[i].value,
                          "its {%s} does not take a ${ref}, which is 20 letters and digits", name);
    return "${ref}";
}

static struct value *path_values_of(struct making *making, const struct endpoint *endpoint)
{
    struct draft *draft = making->draft;
    struct arena *arena = draft->arena;
    const struct value *names = path_names(arena, endpoint->path);
    struct value *values = value_list(arena);
    const char *mark = endpoint->shape;

    FOR_ITEMS (name, names) {
        mark = strstr(mark + 1, "{}");

        const char *above =
            path_shape(arena, (struct bytes){endpoint->shape, (size_t)(mark - endpoint->shape)});
        const char *full_name = name->text, *text;

        if (strcasecmp(name->text, "id") == 0)
            full_name = arena_printf(arena, "%s_id", words_singular(arena, words_last(arena, above)));
        if (endpoint->takes_name && values->count + 1 == names->count)
            text = chosen_name(&draft->api, endpoint, name->text);
        else if ((text = capture_of(making, endpoint_find(&draft->api, "POST", above))))
            text = arena_printf(arena, "${%s}", text);
        else
            text = draft_env(draft, arena_printf(arena, "API_PATH_%s", words_upper(arena, full_name)),
                             arena_printf(arena, "{%s} in %s", name->text, endpoint->path));
        value_append(arena, values, value_string(arena, text));
    }
    return values;
}

/* The endpoint that makes what a field such as payment_id names. */
static const struct endpoint *maker_of(const struct openapi *api, const struct spot *spot)
{
    const char *description = value_text(facets_keyword(&spot->facets, "description"));
    bool says_id = words_meet(api->arena, "id identifier", description);

    if (spot->depth > 1 || !value_is_scalar(spot->value) || spot->value->type == VALUE_NULL ||
        spot->value->is_template || facets_keyword(&spot->facets, "enum") ||
        !(says_id || text_ends_with(spot->folded, "id")))
        return NULL;
    const char *name = words_snake(api->arena, spot->name);
    const char *noun =
        text_ends_with(name, "_id") ? arena_copy(api->arena, name, strlen(name) - strlen("_id")) : name;

    for (size_t i = 0; i < api->endpoint_count; i++)
        if (api->endpoints[i].creates && strcmp(api->endpoints[i].noun, noun) == 0 &&
            !strchr(api->endpoints[i].shape, '{'))
            return &api->endpoints[i];
    return NULL;
}

static void mark_spots(struct operation *operation)
{
    struct body *body = &operation->body;
    const char *id = operation->id.path ? strrchr(operation->id.path, '.') : NULL;
    const char *folded_id = words_folded(body->arena, id ? id : "id");

    for (size_t i = 0; i < body->spot_count; i++) {
        struct spot *spot = &body->spots[i];

        spot->is_id = spot->is_own && strcmp(spot->folded, folded_id) == 0;
        for (size_t l = 0; l < operation->listings.count; l++) {
            const struct listing *listing = &operation->listings.items[l];

            if (listing_shows(listing, spot->names)) {
                spot->is_listed = true;
                spot->is_filtered = spot->is_filtered || listing_filter(listing, spot->names);
            }
        }
    }
}

static void fill_body(struct making *making, struct operation *operation, const char *key_text)
{
    struct arena *arena = making->draft->arena;
    struct body *body = &operation->body;

    if (endpoint_pays_out(arena, operation->endpoint))
        operation->lacks_amount = !amounts_make_small(body);
    test_mode_set(body);
    addresses_replace_in_body(making->draft, operation->endpoint, body);
    body_find_spots(body);
    mark_spots(operation);
    for (size_t i = 0; i < body->spot_count; i++) {
        const struct spot *spot = &body->spots[i];
        const char *variable;

        if (value_is_text(operation->key.location, spot->path)) {
            body_try(body, spot, template_of(arena, "%s", key_text));
        } else if (body->content.is_multipart && spot->depth > 1 && key_is_name(arena, spot->name, NULL)) {
            /* A contract cannot point into a part, and a fixed key would make every request a replay. */
            body_try(body, spot, template_of(arena, "${uuid()}"));
        } else if ((variable = capture_of(making, maker_of(&making->draft->api, spot)))) {
            value_set(arena, body->stand_ins, variable, spot->value);
            body_try(body, spot, template_of(arena, "${%s}", variable));
        }
    }
    body_place_ref(body);
}

struct value *request_at(struct draft *draft, const struct endpoint *endpoint, const struct value *values,
                         bool has_body)
{
    struct arena *arena = draft->arena;
    const char *base_path = server_base_path(&draft->api, endpoint),
               *path = path_fill(arena, endpoint->path, values);
    struct value *request = value_map(arena);

    if (strcmp(endpoint->method, has_body ? "POST" : "GET") != 0)
        value_set(arena, request, "method", value_string(arena, endpoint->method));
    if (strcmp(base_path, draft->base_path) == 0)
        value_set(arena, request, "path", template_of(arena, "%s", path));
    else
        value_set(arena, request, "url", template_of(arena, "${env.API_URL}%s%s", base_path, path));
    return request;
}

static struct operation build(struct making *making, const struct endpoint *endpoint, const char *key_text)
{
    struct draft *draft = making->draft;
    struct openapi *api = &draft->api;
    struct operation operation = {.endpoint = endpoint,
                                  .setup = making->setup,
                                  .key = key_of(api, endpoint),
                                  .body = body_make(api, endpoint)};
    const struct content *content = &operation.body.content;

    operation.reader = endpoint->creates ? endpoint_of_item(api, "GET", endpoint) : NULL;
    operation.remover = endpoint->creates ? endpoint_of_item(api, "DELETE", endpoint) : NULL;
    if (making->depth == 0)
        operation.listings = listings_of(api, endpoint);
    read_response(api, &operation);
    operation.path_values = path_values_of(making, endpoint);
    fill_body(making, &operation, key_text);
    operation.request = request_at(draft, endpoint, operation.path_values, operation.body.value);
    parameters_add(draft, operation.request, endpoint, NULL);
    if (content->type)
        request_add(draft->arena, operation.request, "headers", "Content-Type",
                    value_string(draft->arena, content->type));
    if (content->is_multipart && !api->fault)
        value_set(draft->arena, operation.request, "multipart", upload_parts(draft, &operation.body));
    else if (operation.body.value)
        value_set(draft->arena, operation.request, content->is_form ? "form" : "json", operation.body.value);
    return operation;
}

struct operation operation_make(struct draft *draft, const struct endpoint *endpoint)
{
    struct making making = {.draft = draft,
                            .setup = value_list(draft->arena),
                            .captures = value_pair(draft->arena, endpoint->name, &value_null)};

    return build(&making, endpoint, "${key}");
}

void operation_check(struct draft *draft, const struct endpoint *endpoint)
{
    const struct value *names = path_names(draft->arena, endpoint->path);
    struct content content = content_of_request(&draft->api, endpoint);

    body_check(&draft->api, endpoint, &content);
    if (endpoint->takes_name && names->count > 0)
        chosen_name(&draft->api, endpoint, names->items[names->count - 1]->text);
    endpoint_responses(&draft->api, endpoint, "2");
    parameters_add(draft, value_map(draft->arena), endpoint, NULL);
}

const struct value *request_about(struct draft *draft, const struct operation *operation,
                                  const struct endpoint *endpoint, bool *is_whole)
{
    size_t count = path_names(draft->arena, endpoint->path)->count;
    struct value *values = value_list(draft->arena);

    FOR_ITEMS (value, operation->path_values)
        if (values->count + 1 < count || strcmp(endpoint->shape, operation->endpoint->shape) == 0)
            value_append(draft->arena, values, value);
    value_append(draft->arena, values, value_string(draft->arena, "${id}"));

    struct value *request = request_at(draft, endpoint, values, false);

    *is_whole = parameters_add(draft, request, endpoint, operation);
    *is_whole = !openapi_take_fault(&draft->api) && *is_whole;
    return request;
}
