#include "kontrak/base/encoding.h"

#include <event2/http.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <stdlib.h>
#include <string.h>

const char *hex_encode(struct arena *arena, struct bytes data)
{
    char *text = arena_alloc(arena, data.length * 2 + 1);

    for (size_t i = 0; i < data.length; i++) {
        text[2 * i] = "0123456789abcdef"[(unsigned char)data.data[i] >> 4];
        text[2 * i + 1] = "0123456789abcdef"[data.data[i] & 15];
    }
    return text;
}

const char *sha256_hex(struct arena *arena, struct bytes data)
{
    unsigned char digest[SHA256_DIGEST_LENGTH];

    SHA256((const unsigned char *)data.data, data.length, digest);
    return hex_encode(arena, (struct bytes){(const char *)digest, sizeof digest});
}

bool hex_decode(struct bytes *out, struct arena *arena, const char *text)
{
    size_t size = strlen(text) / 2 + 1;
    unsigned char *data = arena_alloc(arena, size);

    out->data = (const char *)data;
    return OPENSSL_hexstr2buf_ex(data, size, &out->length, text, '\0') == 1;
}

static char *to_base64(struct arena *arena, struct bytes data)
{
    char *text = arena_alloc(arena, (data.length + 2) / 3 * 4 + 1);

    EVP_EncodeBlock((unsigned char *)text, (const unsigned char *)data.data, (int)data.length);
    return text;
}

static void replace_char(char *text, char from, char to)
{
    for (; (text = strchr(text, from)); text++)
        *text = to;
}

const char *base64_encode(struct arena *arena, struct bytes data)
{
    return to_base64(arena, data);
}

const char *base64url_encode(struct arena *arena, struct bytes data)
{
    char *text = to_base64(arena, data);

    replace_char(text, '+', '-');
    replace_char(text, '/', '_');
    text[strcspn(text, "=")] = '\0';
    return text;
}

bool base64_decode(struct bytes *out, struct arena *arena, const char *text)
{
    size_t digits = strcspn(text, "="), padded_length = (digits + 3) / 4 * 4;
    char *padded = arena_printf(arena, "%.*s===", (int)digits, text);
    unsigned char *data = arena_alloc(arena, padded_length + 1);

    replace_char(padded, '-', '+');
    replace_char(padded, '_', '/');
    /* OpenSSL would skip blanks at the start, and the length would then be wrong. */
    if (digits % 4 == 1 || strpbrk(padded, " \t\r\n") || text[digits + strspn(text + digits, "=")] != '\0' ||
        EVP_DecodeBlock(data, (const unsigned char *)padded, (int)padded_length) < 0)
        return false;
    *out = (struct bytes){(const char *)data, digits * 3 / 4};
    data[out->length] = '\0';
    return true;
}

void percent_encode(struct buffer *out, struct bytes data)
{
    char *text = must_have(evhttp_uriencode(data.length ? data.data : "", (ev_ssize_t)data.length, 0));

    buffer_add_string(out, text);
    free(text);
}

struct bytes percent_decode(struct arena *arena, struct bytes text)
{
    const char *copy = arena_copy(arena, text.data, text.length);
    struct buffer out = buffer_new(arena);

    /* libevent stops at a NUL, so it gets the runs between them. */
    for (size_t at = 0, length; at <= text.length; at += strlen(copy + at) + 1) {
        char *data = must_have(evhttp_uridecode(copy + at, 1, &length));

        if (at > 0)
            buffer_add_char(&out, '\0');
        buffer_add(&out, data, length);
        free(data);
    }
    return buffer_bytes(&out);
}

const char *uri_decode(struct arena *arena, const char *text, size_t length)
{
    struct buffer form = buffer_new(arena);

    for (size_t i = 0; i < length; i++)
        buffer_add(&form, text[i] == '+' ? "%2B" : &text[i], text[i] == '+' ? 3 : 1);
    return percent_decode(arena, buffer_bytes(&form)).data;
}
