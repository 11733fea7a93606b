#include "kontrak/sign/jwt.h"

#include "kontrak/base/encoding.h"
#include "kontrak/data/json.h"

#include <openssl/ecdsa.h>
#include <openssl/pem.h>
#include <string.h>

enum { P256_BYTES = 32 };

struct jwt_key {
    EVP_PKEY *key;
    bool is_curve;
};

static void release(void *key)
{
    EVP_PKEY_free(key);
}

int jwt_key_load(const struct jwt_key **out, struct arena *arena, struct bytes pem, struct error *err)
{
    BIO *text = must_have(BIO_new_mem_buf(pem.data, (int)pem.length));
    /* The empty password keeps OpenSSL from asking for one at the terminal. */
    EVP_PKEY *key = PEM_read_bio_PrivateKey(text, NULL, NULL, (char[]){""});
    struct jwt_key *loaded = ARENA_NEW(arena, struct jwt_key);
    char curve[32] = "";

    BIO_free(text);
    if (!key)
        return error_set(err, "this is not a private key in PEM, without a password");
    arena_defer(arena, release, key);
    EVP_PKEY_get_group_name(key, curve, sizeof curve, NULL);
    *loaded = (struct jwt_key){key, strcmp(curve, SN_X9_62_prime256v1) == 0};
    *out = loaded;
    if (!loaded->is_curve && !EVP_PKEY_is_a(key, "RSA"))
        return error_set(err, "the private key must be RSA, for RS256, or on the curve P-256, for ES256");
    return 0;
}

/* OpenSSL gives DER, and JWS wants the two numbers side by side. */
static struct bytes bare_numbers(struct arena *arena, const unsigned char *der, size_t length)
{
    ECDSA_SIG *signature = must_have(d2i_ECDSA_SIG(NULL, &der, (long)length));
    unsigned char *bare = arena_alloc(arena, 2 * P256_BYTES);

    BN_bn2binpad(ECDSA_SIG_get0_r(signature), bare, P256_BYTES);
    BN_bn2binpad(ECDSA_SIG_get0_s(signature), bare + P256_BYTES, P256_BYTES);
    ECDSA_SIG_free(signature);
    return (struct bytes){(const char *)bare, 2 * P256_BYTES};
}

static const char *encoded(struct arena *arena, const struct value *part)
{
    return base64url_encode(arena, bytes_of(json_text(arena, part)));
}

int jwt_sign(const char **out, struct arena *arena, const struct jwt_key *key, const char *key_id,
             const struct value *claims, struct error *err)
{
    struct value *header = value_map(arena);
    size_t length = (size_t)EVP_PKEY_get_size(key->key);
    unsigned char *signature = arena_alloc(arena, length);
    EVP_MD_CTX *context = must_have(EVP_MD_CTX_new());

    value_set(arena, header, "alg", value_string(arena, key->is_curve ? "ES256" : "RS256"));
    value_set(arena, header, "typ", value_string(arena, "JWT"));
    if (key_id)
        value_set(arena, header, "kid", value_string(arena, key_id));
    const char *input = arena_printf(arena, "%s.%s", encoded(arena, header), encoded(arena, claims));
    bool is_signed =
        EVP_DigestSignInit(context, NULL, EVP_sha256(), NULL, key->key) == 1 &&
        EVP_DigestSign(context, signature, &length, (const unsigned char *)input, strlen(input)) == 1;

    EVP_MD_CTX_free(context);
    if (!is_signed)
        return error_set(err, "the private key could not sign");
    *out = arena_printf(arena, "%s.%s", input,
                        base64url_encode(arena, key->is_curve
                                                    ? bare_numbers(arena, signature, length)
                                                    : (struct bytes){(const char *)signature, length}));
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
