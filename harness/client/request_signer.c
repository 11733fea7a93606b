#include "request_signer.h"

#include "kontrak/base/random.h"
#include "kontrak/client/target_clock.h"
#include "kontrak/model/signing.h"
#include "kontrak/sign/signature.h"

#include <math.h>
#include <string.h>

struct request_signer {
    const struct value *aws;
    const struct signature *signature;
    bool stands_alone; /* the signature is the only credential */
};

int request_signer_load(const struct request_signer **out, struct run *run, const struct value *auth,
                        struct error *err)
{
    const struct value *aws = value_get(auth, "aws_sigv4"), *section = value_get(auth, "signature");

    *out = NULL;
    if (!aws && !section)
        return 0;

    struct request_signer *signer = ARENA_NEW(run->arena, struct request_signer);

    *out = signer;
    signer->aws = aws;
    signer->stands_alone = value_count(auth) == (value_get(auth, "vars") ? 2 : 1);
    run_add_credential(run, value_bytes(value_get(aws, "secret_key")));
    if (!section)
        return 0;
    if (run_load_signature(&signer->signature, run, section, err) < 0)
        return -1;
    secrets_add(run->credentials, value_bytes(value_get(section, "secret")));
    return 0;
}

static bool changes_a_character(enum alteration how)
{
    return how == ALTERATION_MIDDLE || how == ALTERATION_END;
}

/* Beside another credential, only one of them is wrong at a time, or a check of the other would hide it. */
static enum forgery forgery_for(const struct request_signer *signer, enum alteration how)
{
    if (how == ALTERATION_WRONG_SECRET || (signer->stands_alone && changes_a_character(how)))
        return FORGERY_WRONG_SECRET;
    return how == ALTERATION_NO_SIGNATURE ? FORGERY_MISSING : FORGERY_NONE;
}

bool request_signer_alters(const struct request_signer *signer, enum alteration how)
{
    return signer && ((signer->aws && changes_a_character(how)) ||
                      (signer->signature && forgery_for(signer, how) != FORGERY_NONE));
}

static void sign_for_aws(struct exchange *exchange, const struct value *given, enum alteration how,
                         double now)
{
    struct arena *arena = exchange->arena;
    struct value *section = value_clone(arena, given);

    if (changes_a_character(how))
        value_set(arena, section, "secret_key", value_string(arena, random_alphanumeric(arena, 40)));
    exchange_sign_for_aws(exchange, section, now);
}

int request_sign(struct exchange *exchange, struct case_context *context, const struct request_signer *signer,
                 const struct value *request, enum alteration how)
{
    struct arena *arena = exchange->arena;
    double now = target_clock_now(context->run);
    struct signed_event made;
    struct error err = {0};

    if (!signer)
        return 0;
    exchange->is_signed = true;
    exchange->signed_skew = context->run->base_skew.seconds;
    if (signer->aws && !value_get_caseless(value_get(request, "headers"), "Authorization"))
        sign_for_aws(exchange, signer->aws, how, now);
    if (!signer->signature)
        return 0;

    struct signing signing = {.event_id = random_uuid(arena),
                              .timestamp = arena_printf(arena, "%.0f", floor(now)),
                              .url = exchange->url,
                              .body = exchange->has_body ? exchange->request.body : bytes_of(""),
                              .fields = exchange_fields(exchange),
                              .forgery = forgery_for(signer, how),
                              .method = exchange->method,
                              .headers = exchange_headers_to_sign(exchange)};

    if (signature_sign(&made, arena, signer->signature, &signing, &err) < 0)
        return finding_error(&context->finding, &err);
    FOR_MEMBERS (header, made.headers)
        if (!value_get_caseless(value_get(request, "headers"), header->key->text))
            message_set_header(arena, &exchange->request, header->key->text, header->value->text);
    return 0;
}
