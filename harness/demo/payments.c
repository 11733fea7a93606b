/* Payments. One catches up with the clock whenever it is looked at, and a timer looks at those that move. */
#include "parts.h"

#include "kontrak/base/clock.h"

#include <event2/event.h>
#include <string.h>

/* Never shown: when the payment took on its status, and when it was last updated. */
static const char since[] = "since", updated[] = "updated";

static json_int_t version_of(const json_t *object)
{
    return json_integer_value(json_object_get(object, "version"));
}

static void raise_version(json_t *payment)
{
    table_put(payment, "version", json_integer(version_of(payment) + 1));
}

static void move(struct demo *demo, json_t *payment, const char *status, double when)
{
    table_put(payment, "status", json_string(status));
    table_put(payment, since, json_real(when));
    if (!demo->faults[FAULT_FROZEN_VERSION])
        raise_version(payment);
    demo_signal(demo, SIGNAL_TRANSITION, text_at(payment, "id"));
    demo_announce(demo, payment);
}

/* True if the move is still to come. */
static bool progress(struct demo *demo, json_t *payment, const char *from, const char *to, double seconds)
{
    double due = json_real_value(json_object_get(payment, since)) + seconds;

    if (has_status(payment, from) && clock_monotonic() >= due)
        move(demo, payment, to, due);
    return has_status(payment, from);
}

/* True if it has further to go. */
static bool catch_up(struct demo *demo, json_t *payment)
{
    return progress(demo, payment, "pending", "processing", 0.4) ||
           (!demo->faults[FAULT_NEVER_SETTLES] && progress(demo, payment, "processing", "succeeded", 0.3)) ||
           (demo->faults[FAULT_SUCCESS_REVERTS] && progress(demo, payment, "succeeded", "canceled", 0.8));
}

static void look_again_soon(const struct demo *demo)
{
    static const struct timeval soon = {.tv_usec = 20000};

    if (json_object_size(demo->moving_payments) > 0 && !evtimer_pending(demo->payment_timer, NULL))
        evtimer_add(demo->payment_timer, &soon);
}

void demo_move_payments(evutil_socket_t unused, short events, void *context)
{
    struct demo *demo = context;
    const char *name;
    json_t *payment;
    void *next;

    (void)unused, (void)events;
    json_object_foreach_safe(demo->moving_payments, next, name, payment)
    {
        if (!catch_up(demo, payment))
            json_object_del(demo->moving_payments, name);
    }
    look_again_soon(demo);
}

/* The payment that the path names, up to date, or NULL. */
static json_t *find_payment(const struct call *call)
{
    json_t *payment = json_object_get(call->demo->payments, demo_owned(call, call->parameters[0]));

    if (payment)
        catch_up(call->demo, payment);
    return payment;
}

/* A copy, because a stored response must not change with the payment. */
static struct response show(json_t *payment)
{
    json_t *shown = must_have(json_copy(payment));

    json_object_del(shown, since);
    json_object_del(shown, updated);
    json_object_del(shown, "callback_url");
    return (struct response){.status = 200, .body = shown};
}

bool demo_has_payment(const struct call *call, const char *id)
{
    return json_object_get(call->demo->payments, demo_owned(call, id)) != NULL;
}

struct response demo_create_payment(struct call *call)
{
    json_t *callback = json_object_get(call->json, "callback_url");

    if (callback && !demo_is_loopback(json_string_value(callback)))
        return demo_invalid(call, "callback_url must be an address under http://127.0.0.1:PORT.");

    struct response response =
        demo_create_charge(call, (struct charge_kind){"payments", "pay", callback != NULL});

    if (response.status != 201)
        return response;
    table_put(response.body, "status",
              json_string(faulty(call, FAULT_BORN_PROCESSING) ? "processing" : "pending"));
    table_put(response.body, "version", json_integer(1));

    json_t *payment = must_have(json_copy(response.body));
    const char *id = text_at(payment, "id");

    table_put(payment, since, json_real(clock_monotonic()));
    table_put(call->demo->payments, demo_owned(call, id), payment);
    table_put(call->demo->moving_payments, demo_owned(call, id), json_incref(payment));
    if (callback)
        table_put(payment, "callback_url", json_incref(callback));
    demo_announce(call->demo, payment);
    look_again_soon(call->demo);
    response.location = arena_printf(call->arena, "/v1/payments/%s", id);
    return response;
}

struct response demo_read_payment(struct call *call)
{
    json_t *payment = find_payment(call);

    if (!payment)
        return demo_refuse(call, PROBLEM_NOT_FOUND);

    struct response response = show(payment);

    if (faulty(call, FAULT_WRONG_PAYMENT))
        table_put(response.body, "id", json_string("pay_00000000000000000000"));
    return response;
}

static bool has_current_version(const struct call *call, const json_t *payment)
{
    double last_update = json_real_value(json_object_get(payment, updated));

    if (faulty(call, FAULT_UNLOCKED_UPDATE) && call->due < last_update + 2 * RACE_WINDOW)
        return version_of(call->json) == version_of(payment) - 1;
    return version_of(call->json) == version_of(payment) || faulty(call, FAULT_VERSION_IGNORED);
}

struct response demo_update_payment(struct call *call)
{
    json_t *payment = find_payment(call);
    const char *note = text_at(call->json, "note");

    if (!payment)
        return demo_refuse(call, PROBLEM_NOT_FOUND);
    if (!note || !json_is_integer(json_object_get(call->json, "version")))
        return demo_invalid(call, "note must be a string, and version a whole number.");
    if (!has_current_version(call, payment))
        return demo_refuse(call, PROBLEM_STALE_VERSION);
    table_put(payment, "note", json_string(note));
    table_put(payment, updated, json_real(clock_monotonic()));
    raise_version(payment);
    return show(payment);
}

struct response demo_cancel_payment(struct call *call)
{
    json_t *payment = find_payment(call);

    if (!payment)
        return demo_refuse(call, PROBLEM_NOT_FOUND);
    if (has_status(payment, "canceled"))
        return show(payment);
    if (!has_status(payment, "pending") && !faulty(call, FAULT_LATE_CANCEL))
        return demo_refuse(call, PROBLEM_WRONG_STATE);
    move(call->demo, payment, "canceled", clock_monotonic());
    return show(payment);
}

struct response demo_delete_payment(struct call *call)
{
    const char *name = demo_owned(call, call->parameters[0]);

    json_object_del(call->demo->payments, name);
    json_object_del(call->demo->moving_payments, name);
    return (struct response){.status = 204};
}
