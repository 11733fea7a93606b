/* A charge is an amount under the caller's reference. Refunds and quotes are no more than that. */
#include "parts.h"

#include <string.h>

enum { CURRENCY_LENGTH = 3 };

static const char *flaw_of(const char *reference, const json_t *amount)
{
    const char *currency = text_at(amount, "currency");

    if (!reference || !*reference)
        return "reference must be a string that is not empty.";
    if (json_integer_value(json_object_get(amount, "value")) <= 0)
        return "amount.value must be a whole number above 0.";
    if (!currency || strspn(currency, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") != CURRENCY_LENGTH ||
        currency[CURRENCY_LENGTH] != '\0')
        return "amount.currency must be three capital letters.";
    return NULL;
}

struct answer demo_create_charge(const struct call *call, struct charge_kind kind)
{
    json_t *amount = json_object_get(call->json, "amount");
    const char *reference = text_at(call->json, "reference"), *flaw = flaw_of(reference, amount);

    if (flaw)
        return demo_invalid(call, flaw);
    demo_book(call, kind.name, reference);
    return (struct answer){
        .status = 201,
        .body = json_pack("{s:s, s:s, s:O}", "id", demo_new_id(call, kind.id_prefix), "reference", reference,
                          "amount", amount),
    };
}

struct answer demo_create_refund(struct call *call)
{
    const char *payment = text_at(call->json, "payment");

    if (!payment || !demo_has_payment(call, payment))
        return demo_invalid(call, "payment must be the id of one of your payments.");
    return demo_create_charge(call, (struct charge_kind){"refunds", "ref"});
}

struct answer demo_create_quote(struct call *call)
{
    return demo_create_charge(call, (struct charge_kind){"quotes", "quo"});
}
