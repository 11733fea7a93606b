/* Keeps secrets out of every output, in their plain, base64, percent-encoded and JSON-escaped forms. */
#pragma once

#include "kontrak/base/buffer.h"

#include <jansson.h>

struct secrets;

struct secrets *secrets_new(struct arena *arena);
/* Declares a secret, which is hidden everywhere however weak it is. Keeps no pointer to it. An empty one is
 * ignored. */
void secrets_add(struct secrets *secrets, struct bytes secret);

/* False for one that ordinary text may hold by chance, such as "test" or "expired_token". It is redacted, but
 * secrets_found_in never reports it, so a check that looks only for such secrets has seen nothing. */
bool secret_is_distinctive(struct bytes secret);

/* Whether the text holds a secret in any form. Only distinctive ones are looked for. */
bool secrets_found_in(const struct secrets *secrets, struct bytes text);

/* It is only possible if the text holds a secret that is not distinctive. */
enum exposure { EXPOSURE_NONE, EXPOSURE_POSSIBLE, EXPOSURE_CERTAIN };

enum exposure secrets_exposure(const struct secrets *secrets, struct bytes text);

/* The text with each secret, and each value under a sensitive name, replaced by [redacted]. Ends in a NUL. */
struct bytes secrets_redact(struct arena *arena, const struct secrets *secrets, struct bytes text);

/* The same for `length` bytes from `start`, at a cost that does not grow with the rest of the text. */
struct bytes secrets_redact_part(struct arena *arena, const struct secrets *secrets, struct bytes text,
                                 size_t start, size_t length);

/* The same, but a secret that is not distinctive is taken to be there by chance. */
struct bytes secrets_redact_distinctive(struct arena *arena, const struct secrets *secrets,
                                        struct bytes text);

/* The first `length` bytes of a header's value, which its name may make secret. */
struct bytes secrets_redact_header(struct arena *arena, const struct secrets *secrets, const char *name,
                                   struct bytes value, size_t length);

/* A finding's expected or actual value stands under the JSONPath or the header that its message names. This
 * hides only what that makes secret. */
const char *secrets_redact_compared(struct arena *arena, const struct secrets *secrets, const char *message,
                                    const char *compared);

/* A new JSON string: redacted, then made valid UTF-8, then cut to about `max_length` bytes.
 * A NUL becomes U+FFFD, and a cut ends in an ellipsis. */
json_t *secrets_json_string(const struct secrets *secrets, struct bytes text, size_t max_length);
