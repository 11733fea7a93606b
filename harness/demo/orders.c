/* The orders that verified events are about. They belong to the main tenant. */
#include "parts.h"

#include <string.h>

static const double SLOW_WRITE = 0.02;

struct response demo_acknowledge(const char *outcome)
{
    return (struct response){.status = 200, .body = json_pack("{s:s}", "outcome", outcome)};
}

void demo_remember_event(const struct call *call)
{
    table_put(call->demo->seen_events, call->event.identity, json_true());
}

static const char *as_text(const struct call *call, json_int_t number)
{
    return arena_printf(call->arena, "%" JSON_INTEGER_FORMAT, number);
}

static const char *time_of(const struct call *call)
{
    const char *time = text_at(call->json, "timestamp");

    return time ? time : "";
}

static bool supersedes(const struct call *call, const json_t *order)
{
    json_int_t version = json_integer_value(json_object_get(order, "version"));

    if (!order || faulty(call, FAULT_LAST_EVENT_WINS))
        return true;
    if (faulty(call, FAULT_TIE_TO_LATEST) && strcmp(time_of(call), text_at(order, "as_of")) == 0)
        return true;
    if (json_is_true(json_object_get(order, "final")) && !faulty(call, FAULT_FINAL_MOVES))
        return false;
    if (faulty(call, FAULT_TEXT_VERSIONS))
        return strcmp(as_text(call, call->event.version), as_text(call, version)) > 0;
    return call->event.version > version;
}

static struct response store_state(struct call *call)
{
    const struct order_event *event = &call->event;

    table_put(call->demo->orders, event->order,
              json_pack("{s:s, s:s, s:I, s:b, s:s}", "id", event->order, "status", event->state, "version",
                        event->version, "final", event->final, "as_of", time_of(call)));
    return demo_acknowledge("applied");
}

/* An event that comes late is booked like any other, but leaves the state alone. */
static struct response apply(struct call *call)
{
    const struct order_event *event = &call->event;
    json_t *orders = call->demo->orders;
    bool failed = demo_must_fail(call, event->order);

    if (!failed || faulty(call, FAULT_FAILED_REMEMBERED))
        demo_remember_event(call);
    if (failed)
        return demo_refuse(call, PROBLEM_INTERNAL);
    demo_book(call, "events", event->id);
    demo_book(call, "orders", event->order);
    if (!supersedes(call, json_object_get(orders, event->order)))
        return demo_acknowledge("applied");
    return faulty(call, FAULT_STATE_RACE) ? demo_hold(call, SLOW_WRITE, store_state) : store_state(call);
}

struct response demo_take_event(struct call *call)
{
    if (faulty(call, FAULT_EVENTS_DROPPED))
        return demo_acknowledge("applied");
    if (json_object_get(call->demo->seen_events, call->event.identity)) {
        demo_signal(call->demo, SIGNAL_DUPLICATE, call->event.id);
        return demo_acknowledge("duplicate");
    }
    return faulty(call, FAULT_EVENT_RACE) ? demo_hold(call, RACE_WINDOW, apply) : apply(call);
}

struct response demo_read_order(struct call *call)
{
    json_t *order = json_object_get(call->demo->orders, call->parameters[0]);

    if (!order || call->tenant != TENANT_MAIN)
        return demo_refuse(call, PROBLEM_NOT_FOUND);
    return (struct response){.status = 200, .body = json_incref(order)};
}
