/* A scheme's `secret` and `public_key`, as keys. No error quotes one. */
#include "scheme.h"

#include "kontrak/base/encoding.h"
#include "kontrak/base/file.h"
#include "kontrak/data/document.h"

#include <string.h>
#include <unistd.h>

enum { MAX_KEY_FILE_BYTES = 1 << 20 };

struct key_reader {
    struct arena *arena;
    const struct key_setting *setting;
    enum key_kind kind;
    bool is_private;
    struct error *err;
};

static enum key_kind kind_for(enum algorithm algorithm)
{
    static const enum key_kind kinds[ALGORITHM_COUNT] = {
        [ED25519] = KEY_ED25519, [RSA_SHA256] = KEY_RSA, [ECDSA_P256_SHA256] = KEY_P256};

    return kinds[algorithm];
}

static bool starts_with(struct bytes text, struct bytes prefix)
{
    return prefix.length > 0 && text.length >= prefix.length &&
           memcmp(text.data, prefix.data, prefix.length) == 0;
}

static struct bytes without_prefix(const struct key_setting *setting)
{
    if (!starts_with(setting->text, setting->prefix))
        return setting->text;
    return (struct bytes){setting->text.data + setting->prefix.length,
                          setting->text.length - setting->prefix.length};
}

static bool is_pem(struct bytes text)
{
    return bytes_contain(text, bytes_of("-----BEGIN"));
}

static bool is_private_pem(struct bytes text)
{
    return bytes_contain(text, bytes_of("PRIVATE KEY-----"));
}

static bool has_key_file_ending(struct bytes text)
{
    const char *dot = strrchr(text.data, '.');

    return dot && (strcmp(dot, ".pem") == 0 || strcmp(dot, ".key") == 0);
}

static const char *path_of(const struct key_reader *reader)
{
    const struct key_setting *setting = reader->setting;

    if (!setting->place.source)
        return setting->text.data;
    return file_beside(reader->arena, setting->place.source->path, setting->text.data);
}

static bool names_a_file(const struct key_reader *reader)
{
    struct bytes text = reader->setting->text;

    return text.length > 0 && (has_key_file_ending(text) || access(path_of(reader), F_OK) == 0);
}

static const char *name_of(const struct key_reader *reader)
{
    return reader->is_private ? "the secret" : "public_key";
}

static int decode(struct bytes *out, const struct key_reader *reader)
{
    const struct key_setting *setting = reader->setting;

    *out = without_prefix(setting);
    if (setting->format == KEY_HEX && !hex_decode(out, reader->arena, out->data))
        return error_at(reader->err, setting->place, "this scheme needs %s in hex: pairs of 0-9 and a-f",
                        name_of(reader));
    if (setting->format == KEY_BASE64 && !base64_decode(out, reader->arena, out->data))
        return error_at(reader->err, setting->place, "this scheme needs %s in base64", name_of(reader));
    if (out->length == 0)
        return error_at(reader->err, setting->place, "%s is empty, or holds only its prefix",
                        name_of(reader));
    return 0;
}

static int read_pem(EVP_PKEY **out, struct bytes *pem, const struct key_reader *reader)
{
    struct place place = reader->setting->place;
    struct source file = {.text = reader->setting->text};
    struct error cause;

    if (!is_pem(file.text) &&
        document_text(&file, reader->arena, path_of(reader), MAX_KEY_FILE_BYTES, &cause) < 0)
        return error_at(reader->err, place, "%s names a key file that cannot be read: %s", name_of(reader),
                        cause.cause);
    *pem = file.text;
    if (!reader->is_private && is_private_pem(*pem))
        return error_at(reader->err, place, "public_key holds a private key; give that as \"secret\"");
    if (!(*out = key_from_pem(reader->arena, *pem, reader->is_private)))
        return error_at(reader->err, place, "%s is not a %s", name_of(reader),
                        reader->is_private ? "private key in PEM, without a password" : "public key in PEM");
    return 0;
}

static int read_seed(EVP_PKEY **out, const struct key_reader *reader)
{
    const struct key_setting *setting = reader->setting;
    struct bytes seed;

    if (decode(&seed, reader) < 0)
        return -1;

    /* Another key's prefix would pass for base64, and make a longer seed. */
    bool is_odd =
        setting->has_exact_size && seed.length != ED25519_KEY_BYTES && seed.length != 2 * ED25519_KEY_BYTES;

    if (seed.length < ED25519_KEY_BYTES || is_odd)
        return error_at(reader->err, setting->place, "an ed25519 key needs %d bytes, and this one has %zu",
                        ED25519_KEY_BYTES, seed.length);
    *out = must_have(key_from_ed25519(reader->arena, (struct bytes){seed.data, ED25519_KEY_BYTES}, true));
    return 0;
}

static int read_encoded(EVP_PKEY **out, const struct key_reader *reader)
{
    static const char *const forms[] = {
        [KEY_TEXT] = "", [KEY_HEX] = ", nor a key in hex", [KEY_BASE64] = ", nor a key in base64"};
    struct bytes raw;

    if (reader->kind == KEY_ED25519 && reader->is_private)
        return read_seed(out, reader);
    *out = NULL;
    if (reader->setting->format != KEY_TEXT && decode(&raw, reader) == 0) {
        if (reader->kind == KEY_ED25519 && raw.length == ED25519_KEY_BYTES)
            *out = key_from_ed25519(reader->arena, raw, false);
        else
            *out = key_from_der(reader->arena, raw, reader->is_private);
    }
    if (*out)
        return 0;
    return error_at(reader->err, reader->setting->place,
                    "%s is neither a %s key in PEM, nor a file that exists%s", name_of(reader),
                    reader->is_private ? "private" : "public", forms[reader->setting->format]);
}

/* Sets *text to what the key was read from. */
static int read_key(EVP_PKEY **out, struct bytes *text, const struct key_reader *reader)
{
    static const char *const kinds[] = {[KEY_OTHER] = "a key of another kind",
                                        [KEY_RSA] = "an RSA key",
                                        [KEY_P256] = "an EC key on the curve P-256",
                                        [KEY_ED25519] = "an Ed25519 key"};

    *text = reader->setting->text;
    if (is_pem(*text) || names_a_file(reader)) {
        if (read_pem(out, text, reader) < 0)
            return -1;
    } else if (read_encoded(out, reader) < 0) {
        return -1;
    }
    if (key_kind(*out) != reader->kind)
        return error_at(reader->err, reader->setting->place, "this algorithm needs %s, and %s is %s",
                        kinds[reader->kind], name_of(reader), kinds[key_kind(*out)]);
    return 0;
}

int credentials_load_secret(struct signature *signature, struct arena *arena,
                            const struct key_setting *setting, struct error *err)
{
    const struct key_reader reader = {arena, setting, kind_for(signature->algorithm), true, err};
    struct credentials *credentials = &signature->credentials;

    credentials->secret = setting->text;
    if (starts_with(setting->text, setting->prefix))
        signature->key_text = without_prefix(setting).data;
    if (reader.kind != KEY_OTHER) {
        if (read_key(&credentials->private_key, &credentials->secret, &reader) < 0)
            return -1;
        signature->public_key = credentials->private_key;
        return 0;
    }
    if (is_private_pem(setting->text) ||
        (has_key_file_ending(setting->text) && access(path_of(&reader), F_OK) == 0))
        return error_at(err, setting->place,
                        "the secret is a private key or its file, and this algorithm takes a shared secret; "
                        "set \"algorithm\" to rsa-sha256, ecdsa-p256-sha256 or ed25519");
    return decode(&credentials->key, &reader);
}

int credentials_load_public_key(struct signature *signature, struct arena *arena,
                                const struct key_setting *setting, struct error *err)
{
    const struct key_reader reader = {arena, setting, kind_for(signature->algorithm), false, err};
    const EVP_PKEY *private_key = signature->credentials.private_key;
    struct bytes text;

    if (reader.kind == KEY_OTHER)
        return error_at(err, setting->place,
                        "public_key needs the algorithm rsa-sha256, ecdsa-p256-sha256 or ed25519");
    if (read_key(&signature->public_key, &text, &reader) < 0)
        return -1;
    if (private_key && EVP_PKEY_eq(private_key, signature->public_key) != 1)
        return error_at(err, setting->place,
                        "public_key and the secret are not halves of one key; give only one");
    return 0;
}
