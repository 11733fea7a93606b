/* Bookings, which actions and events both move. Their faults take several moves in one order. */
#include "parts.h"

enum { MOST_REFUNDS = 2 };

/* A little longer than a write takes. */
static const double event_time = 0.005;

/* A booking has a `view`, which is what callers see, and what only the demo knows beside it. */
static struct response show(const json_t *booking, int status)
{
    return (struct response){status, json_deep_copy(json_object_get(booking, "view")), NULL};
}

static json_t *own_booking(const struct call *call)
{
    json_t *booking = json_object_get(call->demo->bookings, call->parameters[0]);

    return booking && json_integer_value(json_object_get(booking, "tenant")) == call->tenant ? booking : NULL;
}

static json_int_t number_in(const json_t *booking, const char *name)
{
    return json_integer_value(json_object_get(json_object_get(booking, "view"), name));
}

static const char *status_of(const json_t *booking)
{
    return text_at(json_object_get(booking, "view"), "status");
}

static bool is_in(const json_t *booking, const char *status)
{
    return strcmp(status_of(booking), status) == 0;
}

/* Takes over `value`. */
static void change(json_t *booking, const char *name, json_t *value)
{
    table_put(json_object_get(booking, "view"), name, value);
    table_put(json_object_get(booking, "view"), "version", json_integer(number_in(booking, "version") + 1));
}

struct response demo_create_booking(struct call *call)
{
    const char *reference = text_at(call->json, "reference"), *id = demo_new_id(call, "bkg");

    if (!reference)
        return demo_invalid(call, "A booking needs a reference.");
    table_put(call->demo->bookings, id,
              json_pack("{s:i, s:{}, s:{s:s, s:s, s:s, s:i, s:i}}", "tenant", (int)call->tenant, "events",
                        "view", "id", id, "reference", reference, "status", "held", "refunds", 0, "version",
                        1));
    demo_book(call, "bookings", reference);
    return show(json_object_get(call->demo->bookings, id), 201);
}

struct response demo_read_booking(struct call *call)
{
    return own_booking(call) ? show(own_booking(call), 200) : demo_refuse(call, PROBLEM_NOT_FOUND);
}

struct response demo_delete_booking(struct call *call)
{
    if (!own_booking(call))
        return demo_refuse(call, PROBLEM_NOT_FOUND);
    json_object_del(call->demo->bookings, call->parameters[0]);
    return (struct response){.status = 204};
}

struct response demo_update_booking(struct call *call)
{
    json_t *booking = own_booking(call), *version = json_object_get(call->json, "version");

    if (!booking)
        return demo_refuse(call, PROBLEM_NOT_FOUND);
    if (!json_is_integer(version) || !text_at(call->json, "note"))
        return demo_invalid(call, "An update needs a version and a note.");
    if (json_integer_value(version) != number_in(booking, "version"))
        return demo_refuse(call, PROBLEM_STALE_VERSION);
    change(booking, "note", json_incref(json_object_get(call->json, "note")));
    return show(booking, 200);
}

static struct response decide(struct call *call, const char *status)
{
    json_t *booking = own_booking(call);

    if (!booking)
        return demo_refuse(call, PROBLEM_NOT_FOUND);
    if (!is_in(booking, "held"))
        return demo_refuse(call, PROBLEM_WRONG_STATE);
    change(booking, "status", json_string(status));
    table_put(booking, "deciding_key", json_string_nocheck(call->slot));
    return show(booking, 200);
}

struct response demo_confirm_booking(struct call *call)
{
    return decide(call, "confirmed");
}

struct response demo_cancel_booking(struct call *call)
{
    return decide(call, "canceled");
}

struct response demo_refund_booking(struct call *call)
{
    json_t *booking = own_booking(call);

    if (!booking)
        return demo_refuse(call, PROBLEM_NOT_FOUND);
    if (!(is_in(booking, "confirmed") || is_in(booking, "checked_in")) ||
        number_in(booking, "refunds") >= MOST_REFUNDS)
        return demo_refuse(call, PROBLEM_WRONG_STATE);
    change(booking, "refunds", json_integer(number_in(booking, "refunds") + 1));
    call->loses_key = faulty(call, FAULT_HUNG_UP_REFUND) && demo_caller_left(call);
    return show(booking, 200);
}

static bool may_follow(const char *status, const char *next)
{
    return strcmp(status, "canceled") != 0 && strcmp(status, "checked_out") != 0 && strcmp(status, next) != 0;
}

static struct response apply_event(struct call *call)
{
    const struct order_event *event = &call->event;
    json_t *booking = json_object_get(call->demo->bookings, event->order);

    if (!booking || json_object_get(json_object_get(booking, "events"), event->id))
        return demo_acknowledge("ignored");
    table_put(json_object_get(booking, "events"), event->id, json_true());

    const char *status = faulty(call, FAULT_EVENT_RACES_CANCEL) ? call->status_at_first : status_of(booking);

    if (!may_follow(status, event->state) || is_in(booking, "checked_out"))
        return demo_acknowledge("ignored");
    change(booking, "status", json_string(event->state));
    call->tenant = (enum tenant)json_integer_value(json_object_get(booking, "tenant"));
    demo_book(call, "events", event->id);
    if (faulty(call, FAULT_CHECK_IN_DROPS_KEY) && is_in(booking, "checked_in") &&
        text_at(booking, "deciding_key"))
        json_object_del(call->demo->keys, text_at(booking, "deciding_key"));
    return demo_acknowledge("applied");
}

struct response demo_take_booking_event(struct call *call, const char *state)
{
    const char *id = text_at(json_object_get(call->json, "data"), "id");
    const json_t *booking = id ? json_object_get(call->demo->bookings, id) : NULL;

    if (!booking || (strcmp(state, "checked_in") != 0 && strcmp(state, "checked_out") != 0))
        return demo_acknowledge("ignored");
    call->event.order = id;
    call->event.state = state;
    call->status_at_first = arena_strdup(call->arena, status_of(booking));
    return demo_hold(call, event_time, apply_event);
}
