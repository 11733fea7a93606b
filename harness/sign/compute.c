/* The signature of a message, under each algorithm. */
#include "scheme.h"

#include "kontrak/base/encoding.h"
#include "kontrak/base/random.h"

#include <ctype.h>
#include <string.h>

struct bytes encoded_as(struct arena *arena, enum encoding encoding, struct bytes raw)
{
    if (encoding == ENCODING_BASE64)
        return bytes_of(base64_encode(arena, raw));
    if (encoding == ENCODING_BASE64URL)
        return bytes_of(base64url_encode(arena, raw));
    return bytes_of(hex_encode(arena, raw));
}

bool is_same_encoded(enum encoding encoding, struct bytes offered, struct bytes right)
{
    if (encoding == ENCODING_HEX)
        return offered.length == right.length && strncasecmp(offered.data, right.data, right.length) == 0;
    while (encoding == ENCODING_BASE64URL && offered.length > 0 && offered.data[offered.length - 1] == '=')
        offered.length--;
    return bytes_equal(offered, right);
}

struct bytes hash_of(struct arena *arena, const EVP_MD *hash, struct bytes data)
{
    unsigned char *digest = arena_alloc(arena, EVP_MAX_MD_SIZE);
    unsigned length = 0;

    EVP_Digest(data.data, data.length, digest, &length, hash, NULL);
    return (struct bytes){(const char *)digest, length};
}

static bool has_raw_ecdsa(const struct signature *signature)
{
    return signature->algorithm == ECDSA_P256_SHA256 && signature->format == FORMAT_RFC9421;
}

static bool sign_raw(struct bytes *out, struct arena *arena, enum algorithm algorithm,
                     const struct credentials *credentials, struct bytes message)
{
    static const char *const hashes[ALGORITHM_COUNT] = {
        [HMAC_SHA256] = "SHA256", [HMAC_SHA1] = "SHA1", [HMAC_SHA512] = "SHA512"};

    if (credentials->private_key)
        return key_sign(out, arena, credentials->private_key, message);
    if (algorithm == PLAIN_SHA512) {
        *out = hash_of(arena, EVP_sha512(), message);
        return true;
    }

    unsigned char *mac = arena_alloc(arena, EVP_MAX_MD_SIZE);

    out->data = (const char *)mac;
    return EVP_Q_mac(NULL, "HMAC", NULL, hashes[algorithm], NULL, credentials->key.data,
                     credentials->key.length, (const unsigned char *)message.data, message.length, mac,
                     EVP_MAX_MD_SIZE, &out->length) != NULL;
}

int signature_compute(struct bytes *out, struct arena *arena, const struct signature *signature,
                      const struct credentials *credentials, struct bytes message, struct error *err)
{
    struct bytes raw;

    if (signature->algorithm == TOKEN) {
        *out = credentials->secret;
        return 0;
    }
    if (!sign_raw(&raw, arena, signature->algorithm, credentials, message))
        return error_set(err, "OpenSSL could not make a signature with this key");
    if (has_raw_ecdsa(signature))
        raw = ecdsa_to_raw(arena, raw);
    *out = encoded_as(arena, signature->encoding, raw);
    return 0;
}

/* As long as the real one, and unlike it even to a receiver that ignores case. */
static struct bytes another(struct arena *arena, struct bytes real)
{
    char *text = random_alphanumeric(arena, real.length);

    if (real.length > 0 && tolower((unsigned char)text[0]) == tolower((unsigned char)real.data[0]))
        text[0] = text[0] == '0' ? '1' : '0';
    return (struct bytes){text, real.length};
}

int signature_compute_wrong(struct bytes *out, struct arena *arena, const struct signature *signature,
                            const struct bytes slots[SLOT_COUNT], const struct value *fields,
                            struct error *err)
{
    const struct credentials *real = &signature->credentials;
    struct credentials wrong = {another(arena, real->secret), another(arena, real->key), NULL};
    struct bytes wrong_slots[SLOT_COUNT];

    /* A new RSA key would stall the run. To the real key, its signature is any number below the modulus. */
    if (signature->algorithm == RSA_SHA256) {
        size_t size = (size_t)EVP_PKEY_get_size(real->private_key);

        *out = encoded_as(arena, signature->encoding, (struct bytes){random_alphanumeric(arena, size), size});
        return 0;
    }
    if (signature->algorithm == ECDSA_P256_SHA256)
        wrong.private_key = must_have(key_new_p256(arena));
    if (signature->algorithm == ED25519)
        wrong.private_key =
            must_have(key_from_ed25519(arena, bytes_of(random_alphanumeric(arena, ED25519_KEY_BYTES)), true));
    memcpy(wrong_slots, slots, sizeof wrong_slots);
    wrong_slots[SLOT_SECRET] = wrong.secret;
    return signature_compute(out, arena, signature, &wrong,
                             layout_fill(arena, &signature->signed_text, wrong_slots, fields), err);
}

static bool public_key_accepts(struct arena *arena, const struct signature *signature, struct bytes message,
                               const struct value *offer)
{
    struct bytes raw;
    bool is_decoded = signature->encoding == ENCODING_HEX ? hex_decode(&raw, arena, offer->text)
                                                          : base64_decode(&raw, arena, offer->text);

    /* The decoder takes either alphabet, and a receiver may not. */
    if (!is_decoded || !is_same_encoded(signature->encoding, value_bytes(offer),
                                        encoded_as(arena, signature->encoding, raw)))
        return false;
    if (has_raw_ecdsa(signature))
        raw = ecdsa_to_der(arena, raw);
    return key_verifies(signature->public_key, message, raw);
}

const char *signature_check(struct arena *arena, const struct signature *signature, struct bytes message,
                            const struct value *offers)
{
    struct bytes right;
    struct error err;

    if (value_count(offers) == 0)
        return "it carries no signature";
    if (signature->public_key) {
        FOR_ITEMS (offer, offers)
            if (public_key_accepts(arena, signature, message, offer))
                return NULL;
        return "its signature is not that of its raw bytes under the public key";
    }
    if (signature_compute(&right, arena, signature, &signature->credentials, message, &err) < 0)
        return arena_strdup(arena, err.cause);
    FOR_ITEMS (offer, offers) {
        if (bytes_equal(value_bytes(offer), right))
            return NULL;
        if (signature->algorithm != TOKEN && is_same_encoded(signature->encoding, value_bytes(offer), right))
            return NULL;
    }
    return WRONG_UNDER_THE_SECRET;
}
