#include "kontrak/sign/jwt.h"

#include "key_pair.h"

#include "kontrak/base/encoding.h"
#include "kontrak/data/json.h"

#include <string.h>

struct jwt_key {
    EVP_PKEY *key;
    bool is_curve;
};

int jwt_key_load(const struct jwt_key **out, struct arena *arena, struct bytes pem, struct error *err)
{
    EVP_PKEY *key = key_from_pem(arena, pem, true);
    struct jwt_key *loaded = ARENA_NEW(arena, struct jwt_key);

    if (!key)
        return error_set(err, "this is not a private key in PEM, without a password");
    *loaded = (struct jwt_key){key, key_kind(key) == KEY_P256};
    *out = loaded;
    if (!loaded->is_curve && key_kind(key) != KEY_RSA)
        return error_set(err, "the private key must be RSA, for RS256, or on the curve P-256, for ES256");
    return 0;
}

static const char *encoded(struct arena *arena, const struct value *part)
{
    return base64url_encode(arena, bytes_of(json_text(arena, part)));
}

int jwt_sign(const char **out, struct arena *arena, const struct jwt_key *key, const char *key_id,
             const struct value *claims, struct error *err)
{
    struct value *header = value_map(arena);
    struct bytes signature;

    value_set(arena, header, "alg", value_string(arena, key->is_curve ? "ES256" : "RS256"));
    value_set(arena, header, "typ", value_string(arena, "JWT"));
    if (key_id)
        value_set(arena, header, "kid", value_string(arena, key_id));
    const char *input = arena_printf(arena, "%s.%s", encoded(arena, header), encoded(arena, claims));

    if (!key_sign(&signature, arena, key->key, bytes_of(input)))
        return error_set(err, "the private key could not sign");
    if (key->is_curve)
        signature = ecdsa_to_raw(arena, signature);
    *out = arena_printf(arena, "%s.%s", input, base64url_encode(arena, signature));
    return 0;
}

const struct value *jwt_claims(struct arena *arena, const char *token)
{
    const char *start = strchr(token, '.'), *end = start ? strchr(start + 1, '.') : NULL;
    const struct value *claims;
    struct error ignored;
    struct bytes text;

    if (!end || !base64_decode(&text, arena, arena_copy(arena, start + 1, (size_t)(end - start - 1))) ||
        json_read(&claims, arena, text, &ignored) < 0)
        return NULL;
    return value_is(claims, VALUE_MAP) ? claims : NULL;
}
