/* Events in Midtrans's scheme. It signs the status code but not the status, so the two must be compared. */
#include "parts.h"

#include "kontrak/base/encoding.h"

#include <openssl/crypto.h>
#include <openssl/sha.h>
#include <string.h>

static const char server_key[] = "demo-midtrans-key-c41d07";

/* These events have no id and no version: an order reaches each status once, in this order. */
static const struct status {
    const char *name, *code;
    json_int_t rank;
    bool final;
} statuses[] = {{"pending", "201", 1, false}, {"settlement", "200", 2, true}};

static bool is_signed(const struct call *call, const char *order, const char *code)
{
    const char *amount = text_at(call->json, "gross_amount"), *given = text_at(call->json, "signature_key");
    unsigned char digest[SHA512_DIGEST_LENGTH];

    if (!amount || !given)
        return false;

    const char *message = arena_printf(call->arena, "%s%s%s%s", order, code, amount, server_key);

    SHA512((const unsigned char *)message, strlen(message), digest);

    const char *right = hex_encode(call->arena, (struct bytes){(const char *)digest, sizeof digest});

    return strlen(given) == strlen(right) && CRYPTO_memcmp(given, right, strlen(right)) == 0;
}

static const struct status *status_named(const char *name)
{
    for (size_t i = 0; name && i < COUNT_OF(statuses); i++)
        if (strcmp(name, statuses[i].name) == 0)
            return &statuses[i];
    return NULL;
}

struct response demo_receive_midtrans(struct call *call)
{
    if (!demo_parse_body(call))
        return demo_refuse(call, PROBLEM_MALFORMED);

    const char *order = text_at(call->json, "order_id"), *code = text_at(call->json, "status_code");
    const struct status *status = status_named(text_at(call->json, "transaction_status"));

    if (!order || !code || !is_signed(call, order, code))
        return demo_refuse(call, PROBLEM_BAD_SIGNATURE);
    if (!status)
        return demo_acknowledge("ignored");
    if (strcmp(code, status->code) != 0 && !faulty(call, FAULT_STATUS_TRUSTED))
        return demo_invalid(call, "transaction_status does not agree with the signed status_code.");

    const char *id = arena_printf(call->arena, "%s:%s", order, status->name);

    call->event = (struct order_event){.id = id,
                                       .identity = id,
                                       .order = order,
                                       .state = status->name,
                                       .version = status->rank,
                                       .final = status->final};
    return demo_take_event(call);
}
