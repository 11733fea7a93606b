/* Untrusted text in GitHub's Markdown. A backslash stops neither a mention nor a link there, but code does.
 */
#pragma once

#include "kontrak/base/buffer.h"

/* A code span, or "" for no text. */
const char *markdown_code(struct arena *arena, const char *text, size_t max_length);

/* Plain words as they are, and any others as code. It must not begin a line, where "1." would be a list. */
const char *markdown_prose(struct arena *arena, const char *text, size_t max_length);

/* What one of those gave, for a cell of a table. */
const char *markdown_cell(struct arena *arena, const char *markdown);
