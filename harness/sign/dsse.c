#include "kontrak/sign/dsse.h"

#include "key_pair.h"

#include "kontrak/base/encoding.h"
#include "kontrak/data/document.h"

#include <openssl/x509.h>
#include <string.h>

enum { MAX_KEY_BYTES = 1 << 20, MAX_SIGNATURES = 16 };

struct dsse_key {
    EVP_PKEY *key;
};

int dsse_key_read(const struct dsse_key **out, struct arena *arena, const char *path, bool is_private,
                  struct error *err)
{
    struct source pem;

    if (document_text(&pem, arena, path, MAX_KEY_BYTES, err) < 0)
        return -1;

    struct dsse_key *loaded = ARENA_NEW(arena, struct dsse_key);

    loaded->key = key_from_pem(arena, pem.text, is_private);
    *out = loaded;
    if (loaded->key && key_kind(loaded->key) == KEY_ED25519)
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
    struct bytes signature;
    json_t *envelope = NULL;

    if (key_sign(&signature, arena, key->key, signed_bytes(arena, type, payload)))
        envelope =
            json_pack("{ss ss s[{ss ss}]}", "payloadType", type, "payload", base64_encode(arena, payload),
                      "signatures", "keyid", dsse_key_id(arena, key), "sig", base64_encode(arena, signature));
    arena_free(arena);
    /* With a key that loaded, only memory can fail. */
    return must_have(envelope);
}

static bool decode_member(struct bytes *out, struct arena *arena, const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));

    return text && base64_decode(out, arena, text);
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
        if (decode_member(&signature, arena, each, "sig") && key_verifies(key->key, text, signature))
            return 0;
    return error_set(err, "the signature does not match: it was changed, or signed with another key");
}
