/* Keeps secrets out of every output, in their plain, base64, percent-encoded and JSON-escaped forms. */
#pragma once

#include "kontrak/base/buffer.h"

#include <jansson.h>

struct secrets;

struct secrets *secrets_new(struct arena *arena);
void secrets_add(struct secrets *secrets, struct bytes secret);

/* Whether the text holds a secret in any form. One too short to tell from chance is not looked for. */
bool secrets_found_in(const struct secrets *secrets, struct bytes text);

/* The text with each secret replaced by [redacted]. Ends in a NUL. */
struct bytes secrets_redact(struct arena *arena, const struct secrets *secrets, struct bytes text);

/* A new JSON string: redacted, then made valid UTF-8, then cut to about `max_length` bytes. */
json_t *secrets_json_string(const struct secrets *secrets, struct bytes text, size_t max_length);
