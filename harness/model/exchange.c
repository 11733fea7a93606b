#include "kontrak/model/exchange.h"

#include "kontrak/data/form.h"
#include "kontrak/data/json.h"

#include <string.h>

struct exchange *exchange_new(enum role role)
{
    struct arena *arena = arena_new();
    struct exchange *exchange = ARENA_NEW(arena, struct exchange);

    exchange->arena = arena;
    exchange->holders = 1;
    exchange->role = role;
    exchange->request.body = exchange->response.body = bytes_of("");
    return exchange;
}

void exchange_release(struct exchange *exchange)
{
    if (exchange && --exchange->holders == 0)
        arena_free(exchange->arena);
}

static void release_held(void *exchange)
{
    exchange_release(exchange);
}

void exchange_hold(struct exchange *exchange, struct arena *holder)
{
    exchange->holders++;
    arena_defer(holder, release_held, exchange);
}

const struct value *exchange_json(struct exchange *exchange)
{
    struct error ignored;

    if (!exchange->is_parsed && exchange->response.body.length > 0 &&
        json_read(&exchange->json, exchange->arena, exchange->response.body, &ignored) < 0)
        exchange->json = NULL;
    exchange->is_parsed = true;
    return exchange->json;
}

const struct value *exchange_fields(struct exchange *exchange)
{
    const char *type = message_header(exchange->arena, &exchange->request, "Content-Type");
    struct error ignored;

    if (!exchange->fields &&
        json_read(&exchange->fields, exchange->arena, exchange->request.body, &ignored) < 0)
        exchange->fields = type && strcasestr(type, "x-www-form-urlencoded")
                               ? form_read(exchange->arena, exchange->request.body)
                               : &value_null;
    return exchange->fields == &value_null ? NULL : exchange->fields;
}

const char *role_name(enum role role)
{
    static const char *const names[] = {"request", "read",    "update",     "action", "send",
                                        "probe",   "hook",    "compensate", "setup",  "cleanup",
                                        "token",   "webhook", "arrival"};

    return names[role];
}

void message_add_header(struct arena *arena, struct message *message, const char *name, const char *value)
{
    struct header header = {arena_strdup(arena, name), arena_strdup(arena, value)};

    ARENA_PUSH(arena, message->headers, message->header_count, header);
}

void message_set_header(struct arena *arena, struct message *message, const char *name, const char *value)
{
    size_t kept = 0;

    for (size_t i = 0; i < message->header_count; i++)
        if (strcasecmp(message->headers[i].name, name) != 0)
            message->headers[kept++] = message->headers[i];
    message->header_count = kept;
    if (value)
        message_add_header(arena, message, name, value);
}

const char *message_header(struct arena *arena, const struct message *message, const char *name)
{
    const char *joined = NULL;

    for (size_t i = 0; i < message->header_count; i++) {
        const struct header *header = &message->headers[i];

        if (strcasecmp(header->name, name) == 0)
            joined = joined ? arena_printf(arena, "%s, %s", joined, header->value) : header->value;
    }
    return joined;
}

struct bytes header_credential(const char *name, const char *value)
{
    static const char *const carriers[] = {"Authorization", "Proxy-Authorization", "Cookie", "X-Api-Key",
                                           "Api-Key"};
    const char *space = strchr(value, ' ');

    for (size_t i = 0; i < COUNT_OF(carriers); i++)
        if (strcasecmp(name, carriers[i]) == 0)
            return bytes_of(space && i < 2 ? space + 1 : value);
    return bytes_of("");
}
