#include "learning.h"

#include "kontrak/client/target_clock.h"
#include "kontrak/data/form.h"
#include "kontrak/model/response.h"
#include "kontrak/secrets/learn.h"
#include "kontrak/secrets/names.h"

#include <string.h>

struct secret_capture {
    const struct value *holder; /* the action or operation that has it */
    const struct value *location;
};

struct learning {
    struct secret_capture *captures;
    size_t capture_count;
    /* Locations of what stays readable. */
    struct value *in_responses, *in_requests, *in_webhooks;
};

static void find_captures(struct learning *learning, struct arena *arena, const struct value *tree)
{
    const struct value *captures = value_get(tree, "capture");

    FOR_MEMBERS (capture, captures)
        if (name_is_sensitive(value_bytes(capture->key)))
            ARENA_PUSH(arena, learning->captures, learning->capture_count,
                       ((struct secret_capture){tree, capture->value}));
    FOR_ITEMS (item, tree)
        find_captures(learning, arena, item);
    FOR_MEMBERS (member, tree)
        find_captures(learning, arena, member->value);
}

static void add_location(struct arena *arena, struct value *list, const struct value *location)
{
    if (location && location->type != VALUE_NULL)
        value_append(arena, list, location);
}

static void add_signature(struct arena *arena, struct value *list, const struct value *signature)
{
    const struct value *headers = value_get(signature, "headers");

    FOR_MEMBERS (header, headers) {
        struct value *location = value_map(arena);

        value_set(arena, location, "header", header->key);
        add_location(arena, list, location);
    }
    add_location(arena, list, value_get(signature, "into"));
}

struct learning *learning_new(struct arena *arena, const struct value *contract)
{
    static const char *const of_arrivals[] = {"client.key", "idempotency.key", "sender.event.id",
                                              "sender.event.resource"};
    struct learning *learning = ARENA_NEW(arena, struct learning);
    const struct value *request_id = value_get(contract, "request_id");

    learning->in_responses = value_list(arena);
    learning->in_requests = value_list(arena);
    learning->in_webhooks = value_list(arena);
    FOR_MEMBERS (section, contract)
        if (!value_is_text(section->key, "checks"))
            find_captures(learning, arena, section->value);
    add_location(arena, learning->in_responses, request_id);
    add_location(arena, learning->in_responses, value_at(contract, "errors.request_id"));
    if (value_get(request_id, "header"))
        add_location(arena, learning->in_requests, request_id);
    for (size_t i = 0; i < COUNT_OF(of_arrivals); i++)
        add_location(arena, learning->in_webhooks, value_at(contract, of_arrivals[i]));
    add_signature(arena, learning->in_webhooks, value_at(contract, "receiver.signature"));
    add_signature(arena, learning->in_webhooks, value_at(contract, "sender.signature"));
    return learning;
}

/* The header's or parameter's, or the last one in a JSONPath. */
static struct bytes name_in(const struct value *location)
{
    FOR_MEMBERS (member, location)
        return value_bytes(member->value);
    struct bytes path = value_bytes(location);

    while (path.length > 0 && strchr("'\"]", path.data[path.length - 1]))
        path.length--;
    size_t start = path.length;

    while (start > 0 && !strchr(".'\"", path.data[start - 1]))
        start--;
    return (struct bytes){path.data + start, path.length - start};
}

static void spare(struct run *run, const struct value *location, const struct value *value)
{
    if (value_is_scalar(value))
        secrets_spare(run->secrets, name_in(location), value_bytes(value));
}

static void spare_in_request(struct run *run, struct exchange *exchange, const struct value *location)
{
    const char *parameter = value_text(value_get(location, "query")), *query = strchr(exchange->url, '?');

    if (parameter && query)
        spare(run, location, value_get(form_read(exchange->arena, bytes_of(query + 1)), parameter));
    else if (value_is(location, VALUE_MAP))
        spare(run, location, location_read(exchange->arena, location, &exchange->request, NULL));
    else
        spare(run, location, arrival_read(exchange, location));
}

static void learn_message(struct secrets *secrets, const struct message *message)
{
    for (size_t i = 0; i < message->header_count; i++)
        secrets_learn_header(secrets, message->headers[i].name, message->headers[i].value);
    secrets_learn_text(secrets, message->body);
}

void learning_see(struct run *run, struct exchange *exchange)
{
    const struct learning *learning = run->learning;

    FOR_ITEMS (location, learning->in_responses)
        spare(run, location, response_read(exchange, location));
    FOR_ITEMS (location, learning->in_requests)
        spare_in_request(run, exchange, location);
    if (exchange->role == ROLE_WEBHOOK || exchange->role == ROLE_ARRIVAL)
        FOR_ITEMS (location, learning->in_webhooks)
            spare_in_request(run, exchange, location);
    secrets_learn_text(run->secrets, bytes_of(exchange->url));
    learn_message(run->secrets, &exchange->request);
    learn_message(run->secrets, &exchange->response);
    if (exchange->failure)
        secrets_learn_text(run->secrets, bytes_of(exchange->failure));
}

static bool applies(const struct secret_capture *capture, const struct value *request)
{
    static const char *const keys[] = {"request", "read", "command"};

    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (value_get(capture->holder, keys[i]) == request)
            return true;
    return capture->holder == request;
}

static const struct value *all_at(struct exchange *exchange, const struct value *location,
                                  const struct scope *scope)
{
    const struct jsonpath *path;
    struct error ignored;

    if (scope && template_fill(&location, exchange->arena, location, scope, &ignored) < 0)
        return NULL;
    if (!value_is(location, VALUE_STRING))
        return response_read(exchange, location);
    if (jsonpath_parse(&path, exchange->arena, value_bytes(location), &ignored) < 0)
        return NULL;
    return response_select(exchange, path);
}

static void spare_own(struct run *run, struct exchange *exchange, const struct value *operation)
{
    const struct value *id = value_get(operation, "id"), *key = value_at(operation, "idempotency.key");

    if (exchange->key) {
        secrets_spare(run->secrets, name_in(key), bytes_of(exchange->key));
        if (value_is_true(value_at(operation, "idempotency.quoted")))
            secrets_spare(run->secrets, name_in(key),
                          bytes_of(arena_printf(exchange->arena, "\"%s\"", exchange->key)));
    }
    if (exchange->role == ROLE_REQUEST)
        spare(run, id, response_read(exchange, id));
}

void learning_see_response(struct run *run, struct exchange *exchange, const struct value *request,
                           const struct intent *intent)
{
    const struct learning *learning = run->learning;

    target_clock_see(run, exchange);
    if (intent)
        spare_own(run, exchange, intent->subject.section);
    for (size_t i = 0; i < learning->capture_count; i++)
        if (applies(&learning->captures[i], request))
            secrets_learn_tree(run->secrets, all_at(exchange, learning->captures[i].location,
                                                    intent ? &intent->scope : NULL));
    learning_see(run, exchange);
}

void learning_see_captures(struct run *run, struct exchange *exchange, const struct value *captures,
                           const struct scope *scope)
{
    FOR_MEMBERS (capture, captures)
        if (name_is_sensitive(value_bytes(capture->key)))
            secrets_learn_tree(run->secrets, all_at(exchange, capture->value, scope));
}
