/* Untrusted text and numbers, as parts of a page. */
#pragma once

#include "kontrak/base/buffer.h"

#include <jansson.h>

/* Fit for an element or a quoted attribute. Controls, and characters that reorder or hide text, are written
 * as escapes. It may be `text` itself. */
const char *html_text(struct arena *arena, const char *text);
const char *html_field(struct arena *arena, const json_t *object, const char *key);
/* The same, cut to that many characters. */
const char *html_brief(struct arena *arena, const char *text, size_t characters);
/* The same, but lines and tabs stay. */
const char *html_lines(struct arena *arena, const char *text);

/* A row of a <dl>, or nothing if `markup` is empty. */
void html_fact(struct buffer *out, const char *label, const char *markup);

/* Such as "0.25 ms", "340 ms" or "2.1 s". */
const char *html_duration(struct arena *arena, double ms);
