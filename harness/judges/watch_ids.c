/* Watchers of request ids and trace ids. */
#include "judges.h"

#include "kontrak/data/json.h"
#include "kontrak/model/response.h"

#include <string.h>

static const struct value *id_at(struct exchange *exchange, const struct value *location)
{
    const struct value *id = response_read(exchange, location);

    return value_is_scalar(id) && id->count > 0 ? id : NULL;
}

/* Its parameter is the contract key that has the location. */
int watch_present(struct watcher *watcher, struct exchange *exchange)
{
    const struct value *location = value_at(watcher->contract, value_text(watcher->rule));

    if (id_at(exchange, location))
        return 1;
    finding_compare(
        &watcher->finding,
        arena_printf(exchange->arena, "an id in %s", location_describe(exchange->arena, location)),
        "nothing");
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

int watch_unique(struct watcher *watcher, struct exchange *exchange)
{
    const struct value *id = id_at(exchange, value_get(watcher->contract, "request_id"));

    if (!id && response_is_error(exchange, watcher->contract))
        id = id_at(exchange, value_at(watcher->contract, "errors.request_id"));
    if (!id || was_sent_by_us(exchange, id))
        return 0;
    const char *key = key_of(watcher, exchange);
    const char *name = watcher_key(exchange->arena, value_bytes(id));
    const json_t *first = json_object_get(watcher->memory, name);

    if (!first) {
        json_object_set_new_nocheck(watcher->memory, name, key ? json_string_nocheck(key) : json_null());
        /* One id alone shows nothing. */
        return json_object_size(watcher->memory) > 1;
    }
    if (key && json_is_string(first) && strcmp(json_string_value(first), key) == 0)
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

    if (!outer || !inner || value_has_text(outer, inner))
        return outer && inner;
    finding_compare(&watcher->finding, json_describe(exchange->arena, outer),
                    json_describe(exchange->arena, inner));
    return finding_fail(&watcher->finding, "an error's body and its header have different request ids");
}
