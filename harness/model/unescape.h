/* Lenient decoders for text that may hide a secret. Each can say where a decoded byte came from. */
#pragma once

#include "secret_trie.h"

/* `mark` is '%', or a backslash for the escapes of JSON and printf. What is no escape stays as it is.
 * `out` has room for the text; the result is the decoded length. */
size_t unescape(char *out, struct bytes text, char mark);
/* Carries a cover of the decoded text over to the text. */
void unescape_cover(struct cover *cover, struct bytes text, char mark, const struct cover *decoded);

/* Where the base64 digits that start at `at` end. Takes both alphabets, and lines wrapped as in PEM. */
size_t base64_run_end(struct bytes text, size_t at);
size_t base64_run_decode(char *out, struct bytes run);
/* Covers each digit that has a bit of a covered byte, and the padding after the last. */
void base64_run_cover(struct cover *cover, struct bytes text, size_t start, size_t end,
                      const struct cover *decoded);
