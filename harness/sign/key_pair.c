#include "key_pair.h"

#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <string.h>

enum { P256_BYTES = 32 };

static const unsigned char *octets(struct bytes bytes)
{
    return (const unsigned char *)bytes.data;
}

static void release(void *key)
{
    EVP_PKEY_free(key);
}

static EVP_PKEY *kept(struct arena *arena, EVP_PKEY *key)
{
    /* libcurl would take what is left in OpenSSL's queue for an error of its own. */
    ERR_clear_error();
    if (key)
        arena_defer(arena, release, key);
    return key;
}

enum key_kind key_kind(const EVP_PKEY *key)
{
    char curve[32] = "";

    if (EVP_PKEY_is_a(key, "RSA"))
        return KEY_RSA;
    if (EVP_PKEY_is_a(key, "ED25519"))
        return KEY_ED25519;
    EVP_PKEY_get_group_name(key, curve, sizeof curve, NULL);
    return strcmp(curve, SN_X9_62_prime256v1) == 0 ? KEY_P256 : KEY_OTHER;
}

EVP_PKEY *key_from_pem(struct arena *arena, struct bytes pem, bool is_private)
{
    BIO *text = must_have(BIO_new_mem_buf(pem.data, (int)pem.length));
    char password[] = ""; /* keeps OpenSSL from asking for one at the terminal */
    EVP_PKEY *key;

    if (is_private) {
        key = PEM_read_bio_PrivateKey(text, NULL, NULL, password);
    } else if (bytes_contain(pem, bytes_of("BEGIN CERTIFICATE"))) {
        X509 *certificate = PEM_read_bio_X509(text, NULL, NULL, password);

        key = X509_get_pubkey(certificate);
        X509_free(certificate);
    } else {
        key = PEM_read_bio_PUBKEY(text, NULL, NULL, password);
    }
    BIO_free(text);
    return kept(arena, key);
}

EVP_PKEY *key_from_der(struct arena *arena, struct bytes der, bool is_private)
{
    const unsigned char *at = octets(der);

    if (is_private)
        return kept(arena, d2i_AutoPrivateKey(NULL, &at, (long)der.length));
    return kept(arena, d2i_PUBKEY(NULL, &at, (long)der.length));
}

EVP_PKEY *key_from_ed25519(struct arena *arena, struct bytes raw, bool is_private)
{
    if (is_private)
        return kept(arena, EVP_PKEY_new_raw_private_key(EVP_PKEY_ED25519, NULL, octets(raw), raw.length));
    return kept(arena, EVP_PKEY_new_raw_public_key(EVP_PKEY_ED25519, NULL, octets(raw), raw.length));
}

EVP_PKEY *key_new_p256(struct arena *arena)
{
    return kept(arena, EVP_PKEY_Q_keygen(NULL, NULL, "EC", "P-256"));
}

static const EVP_MD *hash_for(const EVP_PKEY *key)
{
    return key_kind(key) == KEY_ED25519 ? NULL : EVP_sha256();
}

bool key_sign(struct bytes *out, struct arena *arena, EVP_PKEY *key, struct bytes message)
{
    size_t length = (size_t)EVP_PKEY_get_size(key);
    unsigned char *signature = arena_alloc(arena, length);
    EVP_MD_CTX *context = must_have(EVP_MD_CTX_new());
    bool is_signed = EVP_DigestSignInit(context, NULL, hash_for(key), NULL, key) == 1 &&
                     EVP_DigestSign(context, signature, &length, octets(message), message.length) == 1;

    EVP_MD_CTX_free(context);
    ERR_clear_error();
    *out = (struct bytes){(const char *)signature, length};
    return is_signed;
}

bool key_verifies(EVP_PKEY *key, struct bytes message, struct bytes signature)
{
    EVP_MD_CTX *context = must_have(EVP_MD_CTX_new());
    bool is_right =
        EVP_DigestVerifyInit(context, NULL, hash_for(key), NULL, key) == 1 &&
        EVP_DigestVerify(context, octets(signature), signature.length, octets(message), message.length) == 1;

    EVP_MD_CTX_free(context);
    ERR_clear_error();
    return is_right;
}

struct bytes ecdsa_to_raw(struct arena *arena, struct bytes der)
{
    const unsigned char *at = octets(der);
    ECDSA_SIG *signature = must_have(d2i_ECDSA_SIG(NULL, &at, (long)der.length));
    unsigned char *raw = arena_alloc(arena, 2 * P256_BYTES);

    BN_bn2binpad(ECDSA_SIG_get0_r(signature), raw, P256_BYTES);
    BN_bn2binpad(ECDSA_SIG_get0_s(signature), raw + P256_BYTES, P256_BYTES);
    ECDSA_SIG_free(signature);
    return (struct bytes){(const char *)raw, 2 * P256_BYTES};
}

struct bytes ecdsa_to_der(struct arena *arena, struct bytes raw)
{
    if (raw.length != 2 * P256_BYTES)
        return bytes_of("");

    ECDSA_SIG *signature = must_have(ECDSA_SIG_new());

    ECDSA_SIG_set0(signature, must_have(BN_bin2bn(octets(raw), P256_BYTES, NULL)),
                   must_have(BN_bin2bn(octets(raw) + P256_BYTES, P256_BYTES, NULL)));

    size_t length = (size_t)i2d_ECDSA_SIG(signature, NULL);
    unsigned char *der = arena_alloc(arena, length), *end = der;

    i2d_ECDSA_SIG(signature, &end);
    ECDSA_SIG_free(signature);
    return (struct bytes){(const char *)der, length};
}
