/* Bytes from the wire as text. */
#pragma once

#include "kontrak/base/buffer.h"

#include <stdint.h>

/* The length of the character at `at`, or 0 if the bytes there are not UTF-8. */
size_t utf8_read(uint32_t *code, struct bytes text, size_t at);

/* Adds whole characters, with U+FFFD for a NUL or a stray byte. False if they did not all fit. */
bool utf8_add_repaired(struct buffer *out, struct bytes text, size_t max_length);
