/* JSON text to a tree, and back. */
#pragma once

#include "kontrak/data/value.h"

#include <jansson.h>

enum { JSON_MAX_VALUES = 1000000, JSON_OVER_LIMIT = -2 };

/* On failure err has a line and a column, but no source. The last of two members with one name wins.
 * Returns JSON_OVER_LIMIT, not -1, for a text that is too deep or too wide, and may well be JSON. */
int json_read(const struct value **out, struct arena *arena, struct bytes text, struct error *err);

/* For a file: each node has its place and may be a template, and a repeated key is refused. */
int json_read_source(const struct value **out, struct arena *arena, const struct source *source,
                     struct error *err);

/* Refuses a file that is too deep or has more than `max_nodes` keys and values, before any memory goes on it.
 */
int json_check_size(const struct source *source, size_t max_nodes, int max_depth, struct error *err);

/* Gives jansson's error its place in the file. */
int json_error_in_source(const struct source *source, const json_error_t *problem, struct error *err);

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
