/* A contract's signature section, an event's body, and the headers that a sender gave it. */
#include "fuzzing.h"

#include "kontrak/contract/contract.h"
#include "kontrak/sign/jwt.h"
#include "kontrak/sign/signature.h"

static const struct value *only_text(struct arena *arena, const struct value *headers)
{
    struct value *kept = value_map(arena);

    FOR_MEMBERS (header, headers)
        if (value_is(header->value, VALUE_STRING))
            value_add(arena, kept, header->key, header->value);
    return kept;
}

void fuzz(struct arena *arena, const struct bytes parts[INPUT_PARTS])
{
    const struct value *section = parsed(arena, parts[0]), *fields = parsed(arena, parts[1]);
    struct signing event = {"e1", "1700000000", "http://127.0.0.1/in", parts[1], .fields = fields};
    const struct signature *signature;
    struct error err = {0};

    jwt_claims(arena, parts[2].data);
    if (!section || !succeeded(arena, contract_check_shape(arena, section, "signature", &err), &err) ||
        !succeeded(arena, signature_load(&signature, arena, section, NULL, &err), &err))
        return;
    signature_secrets(arena, signature);
    signature_verify(arena, signature, &event, only_text(arena, parsed(arena, parts[2])));
    for (; event.forgery <= FORGERY_BAD_THEN_GOOD; event.forgery++) {
        struct signed_event sent;
        struct signing arrived = event;

        if (!succeeded(arena, signature_sign(&sent, arena, signature, &event, &err), &err))
            continue;
        arrived.fields = sent.fields ? sent.fields : fields;

        const char *problem = signature_verify(arena, signature, &arrived, sent.headers).problem;

        REQUIRE(problem || (event.forgery != FORGERY_WRONG_SECRET && event.forgery != FORGERY_ALTERED));
    }
}
