/* The store of idempotency keys. An entry with no status is in flight. */
#include "parts.h"

#include "kontrak/base/clock.h"
#include "kontrak/base/encoding.h"

#include <string.h>

enum { KEPT_SECONDS = 600, SHORT_KEPT_SECONDS = 1, TRUNCATED_LENGTH = 48 };

/* jansson keeps members in the order of their insertion, so the oldest come first. */
static void drop_expired(const struct call *call)
{
    json_t *keys = call->demo->keys;
    double oldest =
        clock_monotonic() - (faulty(call, FAULT_SHORT_MEMORY) ? SHORT_KEPT_SECONDS : KEPT_SECONDS);

    for (void *first; (first = json_object_iter(keys));) {
        if (json_real_value(json_object_get(json_object_iter_value(first), "since")) > oldest)
            return;
        json_object_del(keys, json_object_iter_key(first));
    }
}

static const char *slot_of(const struct call *call, const char *key)
{
    enum tenant tenant = faulty(call, FAULT_SHARED_KEYS) ? TENANT_MAIN : call->tenant;
    const char *operation = faulty(call, FAULT_KEY_ANY_ROUTE) ? "" : call->route->pattern;
    int length = faulty(call, FAULT_KEY_TRUNCATED) ? TRUNCATED_LENGTH : (int)strlen(key);

    return arena_printf(call->arena, "%d %s %.*s", (int)tenant, operation, length, key);
}

static const char *fingerprint_of(const struct call *call)
{
    struct buffer asked = buffer_new(call->arena);
    struct bytes body = faulty(call, FAULT_RAW_FINGERPRINT)
                            ? call->body
                            : demo_encode(call->arena, call->json, JSON_SORT_KEYS);
    const char *query = evhttp_uri_get_query(evhttp_request_get_evhttp_uri(call->request));

    buffer_printf(&asked, "%s?%s ", call->path, query && !faulty(call, FAULT_QUERY_IGNORED) ? query : "");
    buffer_add(&asked, body.data, body.length);
    return sha256_hex(call->arena, buffer_bytes(&asked));
}

static bool asks_the_same(const struct call *call, const json_t *entry)
{
    if (faulty(call, FAULT_KEY_ANY_ROUTE) && strcmp(text_at(entry, "operation"), call->route->pattern) != 0)
        return true;
    return faulty(call, FAULT_BODY_IGNORED) || strcmp(text_at(entry, "fingerprint"), call->fingerprint) == 0;
}

enum key_state demo_key_look_up(struct call *call, const char *key)
{
    drop_expired(call);
    call->slot = slot_of(call, key);
    call->fingerprint = fingerprint_of(call);

    const json_t *entry = json_object_get(call->demo->keys, call->slot);

    if (!entry)
        return KEY_NEW;
    if (!asks_the_same(call, entry))
        return KEY_MISMATCH;
    return json_integer_value(json_object_get(entry, "status")) ? KEY_RESPONDED : KEY_IN_FLIGHT;
}

void demo_key_store(const struct call *call, struct response response)
{
    table_put(call->demo->keys, call->slot,
              json_pack("{s:f, s:s, s:s, s:i, s:O*, s:s*}", "since", clock_monotonic(), "operation",
                        call->route->pattern, "fingerprint", call->fingerprint, "status", response.status,
                        "body", response.body, "location", response.location));
}

void demo_key_claim(const struct call *call)
{
    demo_key_store(call, (struct response){0});
}

void demo_key_release(const struct call *call)
{
    json_object_del(call->demo->keys, call->slot);
}

struct response demo_key_response(const struct call *call)
{
    const json_t *entry = json_object_get(call->demo->keys, call->slot);

    return (struct response){(int)json_integer_value(json_object_get(entry, "status")),
                             json_incref(json_object_get(entry, "body")), text_at(entry, "location")};
}
