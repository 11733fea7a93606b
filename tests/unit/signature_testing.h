/* What the tests of signatures share. */
#pragma once

#include "../support/testing.h"

#include "kontrak/base/encoding.h"
#include "kontrak/data/json.h"
#include "kontrak/sign/signature.h"

#include <openssl/pem.h>
#include <string.h>

struct pems {
    const char *private_key, *public_key;
};

static inline const char *pem_of(const EVP_PKEY *key, bool is_private)
{
    BIO *out = BIO_new(BIO_s_mem());
    char *text = NULL;

    if (is_private)
        PEM_write_bio_PrivateKey(out, key, NULL, NULL, 0, NULL, NULL);
    else
        PEM_write_bio_PUBKEY(out, key);

    size_t length = (size_t)BIO_get_mem_data(out, &text);
    const char *pem = arena_copy(test_arena, text, length);

    BIO_free(out);
    return pem;
}

/* The RSA key is a small one, which is quick to make. */
static inline struct pems new_pems(const char *algorithm)
{
    EVP_PKEY *key;

    if (strcmp(algorithm, "rsa-sha256") == 0)
        key = EVP_RSA_gen(768);
    else if (strcmp(algorithm, "ed25519") == 0)
        key = EVP_PKEY_Q_keygen(NULL, NULL, "ED25519");
    else
        key = EVP_PKEY_Q_keygen(NULL, NULL, "EC", strstr(algorithm, "384") ? "P-384" : "P-256");

    struct pems pems = {pem_of(key, true), pem_of(key, false)};

    EVP_PKEY_free(key);
    return pems;
}

static inline const struct value *all_schemes(void)
{
    return embedded("scenarios/schemes.yaml");
}

/* `shared` if the named scheme takes a shared secret; else a new private key. */
static inline const char *secret_for(const char *scheme, const char *shared)
{
    const char *algorithm = value_text(value_get(value_get(all_schemes(), scheme), "algorithm"));
    const struct value *with_keys = yaml("[rsa-sha256, ecdsa-p256-sha256, ed25519]");

    if (algorithm && value_has_text(with_keys, value_string(test_arena, algorithm)))
        return new_pems(algorithm).private_key;
    return shared;
}

/* A map in YAML, with one more key. */
static inline const struct value *section_with(const char *text, const char *key, const char *value)
{
    struct value *section = value_clone(test_arena, yaml(text));

    value_set(test_arena, section, key, value_string(test_arena, value));
    return section;
}

static inline const struct signature *loaded_from(const struct value *section)
{
    const struct scope scope = {.variables = yaml("{shop: s1, authority: mine}")};
    const struct signature *signature = NULL;
    struct error err;

    if (signature_load(&signature, test_arena, section, &scope, &err) < 0)
        fail_msg("%s", error_render(test_arena, &err));
    return signature;
}

static inline struct signed_event sign_as(const struct signature *signature, const struct signing *signing)
{
    struct signed_event out = {0};
    struct error err;

    if (signature_sign(&out, test_arena, signature, signing, &err) < 0)
        fail_msg("%s", err.cause);
    return out;
}
