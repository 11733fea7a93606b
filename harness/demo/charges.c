/* A charge is an amount under the caller's reference. Refunds and quotes are no more than that. */
#include "parts.h"

#include "kontrak/base/clock.h"

#include <string.h>

static bool is_currency(const char *code)
{
    static const char *const currencies[] = {"IDR", "USD", "EUR"};

    for (size_t i = 0; i < COUNT_OF(currencies); i++)
        if (strcmp(code, currencies[i]) == 0)
            return true;
    return false;
}

static const char *flaw_of(const struct call *call, struct charge_kind kind)
{
    const json_t *amount = json_object_get(call->json, "amount");
    const char *reference = text_at(call->json, "reference"), *currency = text_at(amount, "currency");

    if (!reference || !*reference)
        return "reference must be a string that is not empty.";
    if (json_integer_value(json_object_get(amount, "value")) <= 0)
        return "amount.value must be a whole number above 0.";
    if (!currency || !(is_currency(currency) || faulty(call, FAULT_ANY_CURRENCY)))
        return "amount.currency must be IDR, USD or EUR.";
    if (json_object_size(amount) > 2 || json_object_size(call->json) > (kind.has_own_field ? 3U : 2U))
        return "The body has an unknown field.";
    return NULL;
}

struct response demo_create_charge(const struct call *call, struct charge_kind kind)
{
    const char *reference = text_at(call->json, "reference"), *flaw = flaw_of(call, kind);

    if (!flaw || (reference && faulty(call, FAULT_BOOKED_UNCHECKED)))
        demo_book(call, kind.name, reference);
    if (flaw)
        return demo_invalid(call, flaw);

    const char *now =
        faulty(call, FAULT_LOCAL_TIME) ? "31/01/2026 09:30" : clock_rfc3339(call->arena, clock_unix());

    return (struct response){
        .status = 201,
        .body = json_pack("{s:s, s:s, s:O, s:s}", "id", demo_new_id(call, kind.id_prefix), "reference",
                          reference, "amount", json_object_get(call->json, "amount"), "created_at", now),
    };
}

struct response demo_create_refund(struct call *call)
{
    const char *payment = text_at(call->json, "payment");

    if (!payment || !demo_has_payment(call, payment))
        return demo_invalid(call, "payment must be the id of one of your payments.");
    return demo_create_charge(call, (struct charge_kind){"refunds", "ref", true});
}

struct response demo_create_quote(struct call *call)
{
    return demo_create_charge(call, (struct charge_kind){"quotes", "quo", false});
}
