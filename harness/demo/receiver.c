/* Events in the Standard Webhooks scheme. */
#include "parts.h"

#include "kontrak/base/clock.h"
#include "kontrak/base/encoding.h"

#include <openssl/crypto.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <stdlib.h>
#include <string.h>

enum { TOLERANCE_SECONDS = 300 };

/* The contract has it in base64, after "whsec_". */
static const char signing_key[] = "kontrak-demo-webhook-key";

static const struct event_type {
    const char *name, *state;
    bool final;
} event_types[] = {
    {"order.pending", "pending", false},
    {"order.processing", "processing", false},
    {"order.succeeded", "succeeded", true},
};

static const char *header_or_empty(const struct call *call, const char *name)
{
    const char *value = demo_header(call, name);

    return value ? value : "";
}

const char *demo_sign(struct arena *arena, const char *id, const char *timestamp, struct bytes body)
{
    struct buffer message = buffer_new(arena);
    unsigned char mac[SHA256_DIGEST_LENGTH];

    buffer_printf(&message, "%s.%s.", id, timestamp);
    buffer_add(&message, body.data, body.length);
    must_have(HMAC(EVP_sha256(), signing_key, (int)strlen(signing_key), (const unsigned char *)message.data,
                   message.length, mac, NULL));
    return arena_printf(arena, "v1,%s", base64_encode(arena, (struct bytes){(const char *)mac, sizeof mac}));
}

static const char *right_signature(struct call *call, const char *timestamp)
{
    bool reserialize = faulty(call, FAULT_RESERIALIZED) && demo_parse_body(call);

    return demo_sign(call->arena, call->event.id, timestamp,
                     reserialize ? demo_encode(call->arena, call->json, 0) : call->body);
}

static bool is_signed(struct call *call, const char *timestamp)
{
    const char *right = right_signature(call, timestamp), *list = header_or_empty(call, "webhook-signature");
    size_t right_length = strlen(right);

    while (*list) {
        size_t length = strcspn(list, " ");
        bool fits = length == right_length || (length < right_length && faulty(call, FAULT_SIGNATURE_PREFIX));

        if (fits && CRYPTO_memcmp(list, right, length) == 0)
            return true;
        if (faulty(call, FAULT_FIRST_SIGNATURE))
            break;
        list += length + strspn(list + length, " ");
    }
    return false;
}

static bool is_fresh(const struct call *call, const char *timestamp)
{
    if (!*timestamp || timestamp[strspn(timestamp, "0123456789")] != '\0')
        return false;

    double age = clock_unix() - strtod(timestamp, NULL);

    return (age <= TOLERANCE_SECONDS || faulty(call, FAULT_STALE_ACCEPTED)) &&
           (age >= -TOLERANCE_SECONDS || faulty(call, FAULT_FUTURE_ACCEPTED));
}

static const struct event_type *type_named(const char *name)
{
    for (size_t i = 0; name && i < COUNT_OF(event_types); i++)
        if (strcmp(name, event_types[i].name) == 0)
            return &event_types[i];
    return NULL;
}

static struct response handle_event(struct call *call, const json_t *fields)
{
    const struct event_type *type = type_named(text_at(fields, "type"));
    const json_t *data = json_object_get(fields, "data");
    struct order_event *event = &call->event;

    if (!type)
        return faulty(call, FAULT_STRICT_EVENTS) ? demo_invalid(call, "type is not a known type of event.")
                                                 : demo_acknowledge("ignored");
    event->order = text_at(data, "id");
    event->version = json_integer_value(json_object_get(data, "version"));
    event->state = type->state;
    event->final = type->final;
    if (!*event->id || !event->order || event->version <= 0)
        return demo_invalid(call, "An event needs a webhook-id, a data.id, and a data.version above 0.");
    return demo_take_event(call);
}

/* Each event of a batch has its id in the body. The first that is not acknowledged ends it. */
static struct response handle_batch(struct call *call, const json_t *events)
{
    size_t count = faulty(call, FAULT_FIRST_OF_BATCH) ? 1 : json_array_size(events);

    for (size_t i = 0; i < count; i++) {
        const char *id = text_at(json_array_get(events, i), "id");

        call->event.id = call->event.identity = id ? id : "";

        struct response response = handle_event(call, json_array_get(events, i));

        if (response.status != 200)
            return response;
        json_decref(response.body);
    }
    return demo_acknowledge("received");
}

static struct response handle(struct call *call)
{
    if (!demo_parse_body(call))
        return demo_refuse(call, PROBLEM_MALFORMED);

    const json_t *events = json_object_get(call->json, "events");
    const char *type = text_at(call->json, "type");

    if (type && strncmp(type, "booking.", strlen("booking.")) == 0)
        return demo_take_booking_event(call, type + strlen("booking."));
    return json_is_array(events) ? handle_batch(call, events) : handle_event(call, call->json);
}

static struct response reject_forgery(struct call *call)
{
    demo_signal(call->demo, SIGNAL_REJECTED, call->event.id);
    if (faulty(call, FAULT_FORGED_REMEMBERED))
        demo_remember_event(call);
    if (faulty(call, FAULT_UNSIGNED_APPLIED) && !demo_header(call, "webhook-signature")) {
        struct response response = handle(call);

        if (response.status == 0) /* held by another fault */
            return response;
        json_decref(response.body);
    }
    return faulty(call, FAULT_FORGED_200) ? demo_acknowledge("ignored")
                                          : demo_refuse(call, PROBLEM_BAD_SIGNATURE);
}

struct response demo_receive_webhook(struct call *call)
{
    const char *id = header_or_empty(call, "webhook-id"),
               *timestamp = header_or_empty(call, "webhook-timestamp");

    call->event.id = id;
    call->event.identity =
        faulty(call, FAULT_DEDUPE_BY_TIME) ? arena_printf(call->arena, "%s %s", id, timestamp) : id;
    if (!is_signed(call, timestamp))
        return reject_forgery(call);
    if (!is_fresh(call, timestamp))
        return demo_refuse(call, PROBLEM_BAD_TIMESTAMP);
    return handle(call);
}
