/* Takes one layer of encoding off a text that may hide a secret, and says which bytes a find came from.
 * A mask has a flag for each byte of its text. */
#pragma once

#include "kontrak/base/buffer.h"

/* `mark` is '%', or a backslash for the escapes of JSON and printf. What is no escape stays as it is. */
struct bytes unescape(struct arena *arena, struct bytes text, char mark);
/* Carries a mask of the decoded text over to the text. */
void unescape_mask(bool *mask, struct bytes text, char mark, const bool *decoded);

/* The length of the base64 digits that the text starts with. Takes both alphabets, and lines wrapped as in
 * PEM. */
size_t base64_run_length(struct bytes text);
struct bytes base64_run_decode(struct arena *arena, struct bytes run);
/* For the run that the text starts with: masks each digit that has a bit of a masked byte, and the padding
 * after the last. */
void base64_run_mask(bool *mask, struct bytes text, size_t run_length, const bool *decoded);
