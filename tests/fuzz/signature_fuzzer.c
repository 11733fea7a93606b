/* A contract's signature section, an event's body, and the headers that a sender gave it. */
#include "fuzzing.h"

#include "kontrak/contract/contract.h"
#include "kontrak/data/json.h"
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

/* The section as a contract has it after loading, or NULL if it is refused. */
static const struct value *loaded(struct arena *arena, const struct value *section)
{
    static const char start[] = "{\"kontrak\": 1, \"receiver\": {\"url\": \"http://127.0.0.1:1/in\", "
                                "\"event\": {\"json\": {}}, \"signature\": ";
    struct contract contract;
    struct error err = {0};

    if (!section)
        return NULL;
    const char *text = arena_printf(arena, "%s%s}}", start, json_text(arena, section));
    struct contract_sources sources = {.first = &(struct contract_text){"receiver.json", bytes_of(text)}};

    if (!succeeded(arena, contract_load(&contract, arena, &sources, &err), &err))
        return NULL;
    return value_at(contract.root, "receiver.signature");
}

void fuzz(struct arena *arena, const struct bytes parts[INPUT_PARTS])
{
    const struct value *section = loaded(arena, parsed(arena, parts[0])), *fields = parsed(arena, parts[1]);
    struct signing event = {"e1", "1700000000", "http://127.0.0.1/in", parts[1], .fields = fields};
    const struct signature *signature;
    struct error err = {0};

    jwt_claims(arena, parts[2].data);
    if (!section || !succeeded(arena, signature_load(&signature, arena, section, NULL, &err), &err))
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
