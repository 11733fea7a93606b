#include "scheme.h"

#include "kontrak/base/encoding.h"

#include <openssl/err.h>
#include <openssl/evp.h>

struct digest {
    unsigned char data[EVP_MAX_MD_SIZE]; /* an Ed25519 signature is as long */
    size_t length;
};

static bool sign_ed25519(struct digest *out, struct bytes key, struct bytes message)
{
    EVP_PKEY *pair = EVP_PKEY_new_raw_private_key(EVP_PKEY_ED25519, NULL, (const unsigned char *)key.data,
                                                  ED25519_SEED_BYTES);
    EVP_MD_CTX *context = must_have(EVP_MD_CTX_new());
    bool done = pair && EVP_DigestSignInit(context, NULL, NULL, NULL, pair) == 1 &&
                EVP_DigestSign(context, out->data, &out->length, (const unsigned char *)message.data,
                               message.length) == 1;

    EVP_MD_CTX_free(context);
    EVP_PKEY_free(pair);
    return done;
}

static bool make_digest(struct digest *out, enum algorithm algorithm, struct bytes key, struct bytes message)
{
    static const char *const hashes[] = {
        [HMAC_SHA256] = "SHA256", [HMAC_SHA1] = "SHA1", [HMAC_SHA512] = "SHA512"};

    out->length = sizeof out->data;
    if (algorithm == ED25519)
        return sign_ed25519(out, key, message);
    if (algorithm == PLAIN_SHA512)
        return EVP_Q_digest(NULL, "SHA512", NULL, message.data, message.length, out->data, &out->length) == 1;
    return EVP_Q_mac(NULL, "HMAC", NULL, hashes[algorithm], NULL, key.data, key.length,
                     (const unsigned char *)message.data, message.length, out->data, sizeof out->data,
                     &out->length) != NULL;
}

int signature_compute(struct bytes *out, struct arena *arena, const struct signature *signature,
                      const struct credentials *credentials, struct bytes message, struct error *err)
{
    struct digest digest;

    if (signature->algorithm == TOKEN) {
        *out = credentials->secret;
        return 0;
    }
    if (!make_digest(&digest, signature->algorithm, credentials->key, message))
        return error_set(err, "OpenSSL could not make the signature (error %lx)", ERR_get_error());

    struct bytes raw = {(const char *)digest.data, digest.length};

    *out = bytes_of(signature->is_base64 ? base64_encode(arena, raw) : hex_encode(arena, raw));
    return 0;
}
