/* Tells a payment's callback_url of each status, signed as in Standard Webhooks. */
#include "parts.h"

#include "kontrak/base/clock.h"
#include "kontrak/base/random.h"

#include <event2/buffer.h>
#include <event2/event.h>

enum { TIMEOUT_SECONDS = 1, PATIENT_SECONDS = 60, LONG_WAIT_MS = 1000, EVENT_ID_LENGTH = 20 };

struct delivery {
    struct arena *arena;
    struct demo *demo;
    const char *url; /* NULL when no attempt is to come */
    json_t *event;
    unsigned attempts;
    double made;
    struct poster poster;
    LIST_ENTRY(delivery) others;
};

static void discard(struct delivery *delivery)
{
    LIST_REMOVE(delivery, others);
    demo_poster_close(&delivery->poster);
    json_decref(delivery->event);
    arena_free(delivery->arena);
}

/* A `status` of 0 is no response. */
static bool tries_again(const struct delivery *delivery, int status)
{
    const bool *faults = delivery->demo->faults;
    bool accepted = faults[FAULT_ONLY_200_ACCEPTED] ? status == 200 : status / 100 == 2;

    return !accepted && !(status == 0 && faults[FAULT_DROP_NOT_RETRIED]) &&
           delivery->attempts < (faults[FAULT_WEBHOOK_OVERRUN] ? TOO_MANY_ATTEMPTS : MAX_ATTEMPTS);
}

/* A receiver that fails twice with a 500 is broken, not busy, and is given longer. */
static unsigned wait_ms(const struct delivery *delivery, int status)
{
    if (!delivery->url || delivery->demo->faults[FAULT_WEBHOOK_NO_WAIT])
        return 0;
    if (status == 500 && delivery->attempts > 1 && delivery->attempts < MAX_ATTEMPTS)
        return LONG_WAIT_MS;
    return demo_wait_ms(delivery->attempts);
}

static void on_response(struct evhttp_request *request, void *context)
{
    struct delivery *delivery = context;
    const bool *faults = delivery->demo->faults;
    int status = request ? evhttp_request_get_response_code(request) : 0;

    if (!tries_again(delivery, status)) {
        delivery->url = NULL;
    } else if (status == 302 && faults[FAULT_REDIRECT_FOLLOWED]) {
        const char *location = evhttp_find_header(evhttp_request_get_input_headers(request), "Location");
        int origin = (int)(strlen("http://") + strcspn(delivery->url + strlen("http://"), "/"));

        if (location)
            delivery->url = arena_printf(delivery->arena, "%.*s%s", *location == '/' ? origin : 0,
                                         delivery->url, location);
    }
    demo_poster_resume_in(&delivery->poster, wait_ms(delivery, status));
}

static void name_event(const struct delivery *delivery)
{
    const char *letters = random_alphanumeric(delivery->arena, EVENT_ID_LENGTH);

    table_put(delivery->event, "id", json_sprintf("evt_%s", letters));
}

static struct evhttp_request *signed_request(struct delivery *delivery)
{
    struct evhttp_request *request = must_have(evhttp_request_new(on_response, delivery));
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
    const char *id = text_at(delivery->event, "id");
    double now = delivery->demo->faults[FAULT_SIGNED_ONCE] ? delivery->made : clock_unix();
    const char *timestamp = arena_printf(delivery->arena, "%ld", (long)now);
    struct bytes body = demo_encode(delivery->arena, delivery->event, 0);

    evhttp_add_header(headers, "webhook-id", id);
    evhttp_add_header(headers, "webhook-timestamp", timestamp);
    if (!(delivery->demo->faults[FAULT_RETRY_UNSIGNED] && delivery->attempts > 1))
        evhttp_add_header(headers, "webhook-signature", demo_sign(delivery->arena, id, timestamp, body));
    evbuffer_add(evhttp_request_get_output_buffer(request), body.data, body.length);
    return request;
}

static void post(struct delivery *delivery, const struct evhttp_uri *uri)
{
    const char *path = evhttp_uri_get_path(uri);
    const char *query = evhttp_uri_get_query(uri);
    const char *target =
        arena_printf(delivery->arena, "%s%s%s", *path ? path : "/", query ? "?" : "", query ? query : "");
    int timeout = delivery->demo->faults[FAULT_WEBHOOK_NO_TIMEOUT] ? PATIENT_SECONDS : TIMEOUT_SECONDS;

    if (!demo_post(&delivery->poster, signed_request(delivery), (unsigned)evhttp_uri_get_port(uri), target,
                   timeout))
        on_response(NULL, delivery);
}

static void attempt(evutil_socket_t unused, short events, void *context)
{
    struct delivery *delivery = context;
    struct demo *demo = delivery->demo;
    struct evhttp_uri *uri = demo_parse_loopback(delivery->url);

    (void)unused, (void)events;
    if (!uri) {
        discard(delivery);
        return;
    }
    if (delivery->attempts++ > 0) {
        const char *payment = text_at(json_object_get(delivery->event, "data"), "id");

        demo_signal(demo, SIGNAL_RETRY,
                    arena_printf(delivery->arena, "%s %s", text_at(delivery->event, "id"), payment));
        if (demo->faults[FAULT_ID_PER_ATTEMPT])
            name_event(delivery);
    }
    post(delivery, uri);
    evhttp_uri_free(uri);
}

static json_t *event_about(const struct delivery *delivery, const json_t *payment)
{
    const bool *faults = delivery->demo->faults;
    const char *status = faults[FAULT_EVENT_GOES_BACK] && has_status(payment, "succeeded")
                             ? "pending"
                             : text_at(payment, "status");
    json_int_t version = json_integer_value(json_object_get(payment, "version"));
    const char *now = faults[FAULT_EVENT_UNDATED] ? NULL : clock_rfc3339(delivery->arena, clock_unix());

    if (faults[FAULT_EVENT_BEFORE_COMMIT] && has_status(payment, "pending")) {
        status = "processing";
        version++;
    }
    return must_have(json_pack("{s:s+, s:s*, s:{s:s, s:s, s:I}}", "type", "payment.", status, "timestamp",
                               now, "data", "id", text_at(payment, "id"), "status", status, "version",
                               version));
}

void demo_announce(struct demo *demo, const json_t *payment)
{
    const char *url = text_at(payment, "callback_url");

    if (!url || demo->faults[FAULT_NO_WEBHOOKS])
        return;

    struct arena *arena = arena_new();
    struct delivery *delivery = ARENA_NEW(arena, struct delivery);

    *delivery = (struct delivery){
        .arena = arena, .demo = demo, .url = arena_strdup(arena, url), .made = clock_unix()};
    delivery->event = event_about(delivery, payment);
    delivery->poster.timer = must_have(evtimer_new(demo->loop, attempt, delivery));
    name_event(delivery);
    LIST_INSERT_HEAD(&demo->deliveries, delivery, others);
    demo_poster_resume_in(&delivery->poster, 0);
}

static bool is_being_delivered(const struct demo *demo, const char *url)
{
    const struct delivery *delivery;

    LIST_FOREACH (delivery, &demo->deliveries, others)
        if (url && delivery->url && strcmp(delivery->url, url) == 0)
            return true;
    return false;
}

struct response demo_await_delivery(struct call *call)
{
    if (is_being_delivered(call->demo, text_at(call->json, "callback_url")))
        return demo_hold(call, 0.01, demo_await_delivery);
    return demo_key_response(call);
}

void demo_sender_stop(struct demo *demo)
{
    for (struct delivery *delivery = LIST_FIRST(&demo->deliveries), *next; delivery; delivery = next) {
        next = LIST_NEXT(delivery, others);
        discard(delivery);
    }
}
