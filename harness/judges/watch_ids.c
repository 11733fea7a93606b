/* Watchers of request ids and trace ids. */
#include "judges.h"

#include "kontrak/data/json.h"
#include "kontrak/model/response.h"

#include <string.h>

/* What code writes for an id that was never set. */
static bool is_placeholder(const struct value *id)
{
    static const char *const words[] = {"undefined", "null", "none", "nil", "<nil>", "unknown", "false"};
    enum { SHORTEST_ZERO_ID = 16 };

    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcasecmp(id->text, words[i]) == 0)
            return true;
    return strspn(id->text, " -") == id->count ||
           (id->count >= SHORTEST_ZERO_ID && strspn(id->text, "0-") == id->count);
}

static const struct value *id_at(struct exchange *exchange, const struct value *location)
{
    const struct value *id = response_read(exchange, location);

    return value_is_scalar(id) && !is_placeholder(id) ? id : NULL;
}

static bool may_have_body(const struct exchange *exchange)
{
    return exchange->status != 204 && exchange->status != 205 && exchange->status != 304 &&
           strcmp(exchange->method, "HEAD") != 0;
}

/* Its parameter is the contract key that has the location. */
int watch_present(struct watcher *watcher, struct exchange *exchange)
{
    const struct value *location = value_at(watcher->contract, value_text(watcher->rule));

    if (id_at(exchange, location))
        return 1;
    if (value_is(location, VALUE_STRING) && !may_have_body(exchange))
        return 0;
    const struct value *found = response_read(exchange, location);

    finding_compare(
        &watcher->finding,
        arena_printf(exchange->arena, "an id in %s", location_describe(exchange->arena, location)),
        found ? json_describe(exchange->arena, found) : "nothing");
    return finding_fail(&watcher->finding, "a response with status %d has no %s", exchange->status,
                        value_text(watcher->rule));
}

static bool was_sent_by_us(const struct exchange *exchange, const struct value *id)
{
    for (size_t i = 0; i < exchange->request.header_count; i++)
        if (value_is_text(id, exchange->request.headers[i].value))
            return true;
    return false;
}

static const char *key_of(const struct watcher *watcher, struct exchange *exchange)
{
    const char *header = value_text(value_at(watcher->contract, "idempotency.key.header"));

    return exchange->key || !header ? exchange->key
                                    : message_header(exchange->arena, &exchange->request, header);
}

/* What a response has in common with its replays, or NULL if it can have none. The refusal of a used key is
 * no replay of its success. */
static const char *replay_mark(const struct watcher *watcher, struct exchange *exchange)
{
    const struct value *operations = value_get(watcher->contract, "operations");
    bool is_error = response_is_error(exchange, watcher->contract);
    const char *key = key_of(watcher, exchange);

    if (exchange->role == ROLE_REQUEST && exchange->operation && !is_error &&
        value_is_text(value_at(value_get(operations, exchange->operation), "idempotency.key"), "none"))
        key = arena_printf(exchange->arena, "%s %s", exchange->url,
                           watcher_key(exchange->arena, exchange->request.body));
    if (!key)
        return NULL;
    return arena_printf(exchange->arena, "%s %s", is_error ? "error" : "success", key);
}

static bool is_from_cache(struct exchange *exchange)
{
    return strcmp(exchange->method, "GET") == 0 &&
           message_header(exchange->arena, &exchange->response, "Age");
}

int watch_unique(struct watcher *watcher, struct exchange *exchange)
{
    const struct value *id = id_at(exchange, value_get(watcher->contract, "request_id"));

    if (!id && response_is_error(exchange, watcher->contract))
        id = id_at(exchange, value_at(watcher->contract, "errors.request_id"));
    if (!id || was_sent_by_us(exchange, id))
        return 0;
    const char *key = replay_mark(watcher, exchange);
    const char *name = watcher_key(exchange->arena, value_bytes(id));
    const json_t *first = json_object_get(watcher->memory, name);

    if (!first) {
        json_object_set_new_nocheck(watcher->memory, name, key ? json_string_nocheck(key) : json_null());
        /* One id alone shows nothing. */
        return json_object_size(watcher->memory) > 1;
    }
    if (is_from_cache(exchange) ||
        (key && json_is_string(first) && strcmp(json_string_value(first), key) == 0))
        return 0;
    finding_compare(&watcher->finding, "a new id", json_describe(exchange->arena, id));
    return finding_fail(&watcher->finding, "two responses have the same request id");
}

int watch_same_id(struct watcher *watcher, struct exchange *exchange)
{
    if (!response_is_error(exchange, watcher->contract))
        return 0;
    const struct value *outer = id_at(exchange, value_get(watcher->contract, "request_id"));
    const struct value *inner = id_at(exchange, value_at(watcher->contract, "errors.request_id"));

    if (!outer || !inner)
        return 0;
    const char *key = key_of(watcher, exchange);
    const char *text = arena_printf(exchange->arena, "%s %s", key ? key : "", inner->text);
    const char *name = watcher_key(exchange->arena, bytes_of(text));

    if (value_has_text(outer, inner)) {
        if (key)
            json_object_set_new_nocheck(watcher->memory, name, json_null());
        return 1;
    }
    /* A stored error is replayed as it was, under a new header. */
    if (json_object_get(watcher->memory, name))
        return 0;
    finding_compare(&watcher->finding, json_describe(exchange->arena, outer),
                    json_describe(exchange->arena, inner));
    return finding_fail(&watcher->finding, "an error's body and its header have different request ids");
}
