/* Untrusted text, made fit to show. */
#pragma once

#include "kontrak/base/buffer.h"

/* One line of valid UTF-8. Controls, characters that reorder or hide text, and the ##[ of a CI command are
 * written as escapes. */
const char *text_visible(struct arena *arena, const char *text);
/* The same, cut to about that many bytes. */
const char *text_excerpt(struct arena *arena, const char *text, size_t max_length);

/* These two take what text_visible gave, and count a terminal's columns. */
size_t text_width(const char *text);
/* How many of its bytes fit. */
size_t text_fit(const char *text, size_t columns);
