/* JSON text to a tree, and back. */
#pragma once

#include "kontrak/data/value.h"

enum { JSON_MAX_VALUES = 1000000, JSON_OVER_LIMIT = -2 };

/* On failure err has a line and a column, but no source. The last of two members with one name wins.
 * Returns JSON_OVER_LIMIT, not -1, for a text that is too deep or too wide, and may well be JSON. */
int json_read(const struct value **out, struct arena *arena, struct bytes text, struct error *err);

enum json_style {
    JSON_STYLE_COMPACT,
    JSON_STYLE_INDENTED,
    JSON_STYLE_SPACED, /* with spacing that no serialiser would choose */
    JSON_STYLE_ODD,    /* with that spacing, and needless escapes too */
};

void json_write(struct buffer *out, const struct value *value, enum json_style style);
/* Compact. */
const char *json_text(struct arena *arena, const struct value *value);
/* A string's contents, without the quotes. */
void json_escape(struct buffer *out, struct bytes text);
/* For a message: compact, and "nothing" for NULL. It is cut only far past all that a report shows, since a
 * cut could hide a secret from redaction. */
const char *json_describe(struct arena *arena, const struct value *value);
