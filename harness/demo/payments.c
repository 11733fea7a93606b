/* Payments. One needs no timer: it catches up with the clock whenever it is looked at. */
#include "parts.h"

#include "kontrak/base/clock.h"

#include <string.h>

/* Never shown: when the payment took on its status. */
static const char since[] = "since";

static json_int_t version_of(const json_t *object)
{
    return json_integer_value(json_object_get(object, "version"));
}

static void raise_version(json_t *payment)
{
    table_put(payment, "version", json_integer(version_of(payment) + 1));
}

static void move(const struct call *call, json_t *payment, const char *status, double when)
{
    table_put(payment, "status", json_string(status));
    table_put(payment, since, json_real(when));
    if (!faulty(call, FAULT_FROZEN_VERSION))
        raise_version(payment);
}

static void progress(const struct call *call, json_t *payment, const char *from, const char *to,
                     double seconds)
{
    double due = json_real_value(json_object_get(payment, since)) + seconds;

    if (has_status(payment, from) && clock_monotonic() >= due)
        move(call, payment, to, due);
}

/* The payment that the path names, up to date, or NULL. */
static json_t *find_payment(const struct call *call)
{
    json_t *payment = json_object_get(call->demo->payments, demo_owned(call, call->parameters[0]));

    if (!payment)
        return NULL;
    progress(call, payment, "pending", "processing", 0.4);
    if (!faulty(call, FAULT_NEVER_SETTLES))
        progress(call, payment, "processing", "succeeded", 0.3);
    if (faulty(call, FAULT_SUCCESS_REVERTS))
        progress(call, payment, "succeeded", "canceled", 0.8);
    return payment;
}

/* A copy, because a stored answer must not change with the payment. */
static struct answer show(json_t *payment)
{
    json_t *shown = must_have(json_copy(payment));

    json_object_del(shown, since);
    return (struct answer){.status = 200, .body = shown};
}

bool demo_has_payment(const struct call *call, const char *id)
{
    return json_object_get(call->demo->payments, demo_owned(call, id)) != NULL;
}

struct answer demo_create_payment(struct call *call)
{
    struct answer answer = demo_create_charge(call, (struct charge_kind){"payments", "pay", false});

    if (answer.status != 201)
        return answer;
    table_put(answer.body, "status",
              json_string(faulty(call, FAULT_BORN_PROCESSING) ? "processing" : "pending"));
    table_put(answer.body, "version", json_integer(1));

    json_t *payment = must_have(json_copy(answer.body));
    const char *id = text_at(payment, "id");

    table_put(payment, since, json_real(clock_monotonic()));
    table_put(call->demo->payments, demo_owned(call, id), payment);
    answer.location = arena_printf(call->arena, "/v1/payments/%s", id);
    return answer;
}

struct answer demo_read_payment(struct call *call)
{
    json_t *payment = find_payment(call);

    if (!payment)
        return demo_refuse(call, PROBLEM_NOT_FOUND);

    struct answer answer = show(payment);

    if (faulty(call, FAULT_WRONG_PAYMENT))
        table_put(answer.body, "id", json_string("pay_00000000000000000000"));
    return answer;
}

struct answer demo_update_payment(struct call *call)
{
    json_t *payment = find_payment(call);
    const char *note = text_at(call->json, "note");

    if (!payment)
        return demo_refuse(call, PROBLEM_NOT_FOUND);
    if (!note || !json_is_integer(json_object_get(call->json, "version")))
        return demo_invalid(call, "note must be a string, and version a whole number.");
    if (version_of(call->json) != version_of(payment) && !faulty(call, FAULT_VERSION_IGNORED))
        return demo_refuse(call, PROBLEM_STALE_VERSION);
    table_put(payment, "note", json_string(note));
    raise_version(payment);
    return show(payment);
}

struct answer demo_cancel_payment(struct call *call)
{
    json_t *payment = find_payment(call);

    if (!payment)
        return demo_refuse(call, PROBLEM_NOT_FOUND);
    if (has_status(payment, "canceled"))
        return show(payment);
    if (!has_status(payment, "pending") && !faulty(call, FAULT_LATE_CANCEL))
        return demo_refuse(call, PROBLEM_WRONG_STATE);
    move(call, payment, "canceled", clock_monotonic());
    return show(payment);
}

struct answer demo_delete_payment(struct call *call)
{
    json_object_del(call->demo->payments, demo_owned(call, call->parameters[0]));
    return (struct answer){.status = 204};
}
