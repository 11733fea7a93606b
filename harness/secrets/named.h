/* Finds the values that stand under sensitive names in any text: JSON, a form, a URL, a log line, a command.
 * It parses nothing whole, so a text that is broken or cut off works too. */
#pragma once

#include "kontrak/base/buffer.h"

struct named_value {
    struct bytes name, value; /* both lie in the text */
    char escape;              /* what begins an escape in the value, or a NUL */
    bool is_indirect;         /* only an object around it has a sensitive name */
};

typedef void named_visitor(const struct named_value *found, void *context);

/* It takes time in proportion to the text. */
void named_values_find(struct bytes text, named_visitor *visit, void *context);

/* The part of a header's value that its name makes secret: not a scheme such as Bearer, nor the name and the
 * attributes of a Set-Cookie. Empty if there is none. */
struct bytes named_in_header(const char *name, struct bytes value);

/* Without a Bearer or Basic at its start. */
struct bytes named_without_scheme(struct bytes value);

/* For a value, or a phrase about one, that is known to stand under the name: its strings, or itself if it is
 * a number. */
void named_values_in(struct bytes text, struct bytes name, named_visitor *visit, void *context);

/* How much of the text to decode in one piece before names are looked for. A field that opens with an escaped
 * quote ends at the next &, which no longer shows once it is decoded. */
size_t named_piece_length(struct bytes text);
