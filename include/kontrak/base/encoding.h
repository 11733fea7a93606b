/* Bytes as text, and back. Results end in a NUL. */
#pragma once

#include "kontrak/base/buffer.h"

const char *hex_encode(struct arena *arena, struct bytes data);
bool hex_decode(struct bytes *out, struct arena *arena, const char *text);

const char *sha256_hex(struct arena *arena, struct bytes data);

const char *base64_encode(struct arena *arena, struct bytes data);
/* The URL-safe alphabet, with no padding. */
const char *base64url_encode(struct arena *arena, struct bytes data);
/* Takes either alphabet, padded or not. */
bool base64_decode(struct bytes *out, struct arena *arena, const char *text);

/* Escapes all but RFC 3986's unreserved characters. */
void percent_encode(struct buffer *out, struct bytes data);
/* As in a form: a plus is a space. */
struct bytes percent_decode(struct arena *arena, struct bytes text);
/* As in the rest of a URI: a plus is itself. */
const char *uri_decode(struct arena *arena, const char *text, size_t length);
