#include "kontrak/sign/dsse.h"

#include "kontrak/base/encoding.h"
#include "kontrak/data/document.h"

#include <openssl/pem.h>
#include <string.h>

enum { MAX_KEY_BYTES = 1 << 20, SIGNATURE_BYTES = 64, MAX_SIGNATURES = 16 };

struct dsse_key {
    EVP_PKEY *key;
};

static void release(void *key)
{
    EVP_PKEY_free(key);
}

int dsse_key_read(const struct dsse_key **out, struct arena *arena, const char *path, bool is_private,
                  struct error *err)
{
    struct source pem;

    if (document_text(&pem, arena, path, MAX_KEY_BYTES, err) < 0)
        return -1;
    BIO *text = must_have(BIO_new_mem_buf(pem.text.data, (int)pem.text.length));
    /* The empty password keeps OpenSSL from asking for one at the terminal. */
    EVP_PKEY *key =
        (is_private ? PEM_read_bio_PrivateKey : PEM_read_bio_PUBKEY)(text, NULL, NULL, (char[]){""});
    struct dsse_key *loaded = ARENA_NEW(arena, struct dsse_key);

    BIO_free(text);
    arena_defer(arena, release, key);
    loaded->key = key;
    *out = loaded;
    if (key && EVP_PKEY_is_a(key, "ED25519"))
        return 0;
    return error_set(
        err, "%s is not an Ed25519 %s", path,
        is_private
            ? "private key in PEM, without a password; make one with: openssl genpkey -algorithm ed25519"
            : "public key in PEM; get it from the private key with: openssl pkey -pubout");
}

const char *dsse_key_id(struct arena *arena, const struct dsse_key *key)
{
    unsigned char *der = NULL;
    int length = i2d_PUBKEY(key->key, &der);
    const char *id = sha256_hex(arena, (struct bytes){must_have(der), (size_t)length});

    OPENSSL_free(der);
    return id;
}

/* What DSSE calls the pre-authentication encoding. */
static struct bytes signed_bytes(struct arena *arena, const char *type, struct bytes payload)
{
    struct buffer text = buffer_new(arena);

    buffer_printf(&text, "DSSEv1 %zu %s %zu ", strlen(type), type, payload.length);
    buffer_add(&text, payload.data, payload.length);
    return buffer_bytes(&text);
}

json_t *dsse_seal(const struct dsse_key *key, const char *type, struct bytes payload)
{
    struct arena *arena = arena_new();
    struct bytes text = signed_bytes(arena, type, payload);
    EVP_MD_CTX *context = must_have(EVP_MD_CTX_new());
    unsigned char signature[SIGNATURE_BYTES];
    size_t length = sizeof signature;
    json_t *envelope = NULL;

    if (EVP_DigestSignInit(context, NULL, NULL, NULL, key->key) == 1 &&
        EVP_DigestSign(context, signature, &length, (const unsigned char *)text.data, text.length) == 1)
        envelope = json_pack("{ss ss s[{ss ss}]}", "payloadType", type, "payload",
                             base64_encode(arena, payload), "signatures", "keyid", dsse_key_id(arena, key),
                             "sig", base64_encode(arena, (struct bytes){(const char *)signature, length}));
    EVP_MD_CTX_free(context);
    arena_free(arena);
    /* With a key that loaded, only memory can fail. */
    return must_have(envelope);
}

static bool decode_member(struct bytes *out, struct arena *arena, const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));

    return text && base64_decode(out, arena, text);
}

static bool is_signature_of(const struct dsse_key *key, struct bytes signature, struct bytes text)
{
    EVP_MD_CTX *context = must_have(EVP_MD_CTX_new());
    bool is_good = EVP_DigestVerifyInit(context, NULL, NULL, NULL, key->key) == 1 &&
                   EVP_DigestVerify(context, (const unsigned char *)signature.data, signature.length,
                                    (const unsigned char *)text.data, text.length) == 1;

    EVP_MD_CTX_free(context);
    return is_good;
}

int dsse_open(struct bytes *payload, struct arena *arena, const json_t *envelope, const struct dsse_key *key,
              const char *type, struct error *err)
{
    const char *claimed = json_string_value(json_object_get(envelope, "payloadType"));
    const json_t *signatures = json_object_get(envelope, "signatures"), *each;
    struct bytes signature;
    size_t i;

    if (!claimed || !json_is_array(signatures))
        return error_set(err, "it is not a DSSE envelope, which has a payloadType, a payload and signatures");
    if (strcmp(claimed, type) != 0)
        return error_set(err, "its payloadType is not %s", type);
    if (!decode_member(payload, arena, envelope, "payload"))
        return error_set(err, "its payload is not base64");
    if (json_array_size(signatures) == 0 || json_array_size(signatures) > MAX_SIGNATURES)
        return error_set(err, "it has %zu signatures, and must have from 1 to %d",
                         json_array_size(signatures), MAX_SIGNATURES);

    struct bytes text = signed_bytes(arena, type, *payload);

    json_array_foreach (signatures, i, each)
        if (decode_member(&signature, arena, each, "sig") && is_signature_of(key, signature, text))
            return 0;
    return error_set(err, "the signature does not match: it was changed, or signed with another key");
}
