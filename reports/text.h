/* Untrusted text, made fit to show. */
#pragma once

#include "kontrak/base/buffer.h"

/* One line of valid UTF-8. Controls, characters that reorder or hide text, and the ##[ of a CI command are
 * written as escapes. */
const char *text_visible(struct arena *arena, const char *text);

/* These two take what text_visible gave, and count a terminal's columns. */
size_t text_width(const char *text);
/* How many of its bytes fit. */
size_t text_fit(const char *text, size_t columns);
