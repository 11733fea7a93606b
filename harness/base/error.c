#include "kontrak/base/error.h"

#include <stdio.h>
#include <string.h>

/* A minified file is one line; only the part around the caret is shown. */
enum { SHOWN_BEFORE = 100, SHOWN_AFTER = 60 };

void error_format(struct error *err, struct place place, const char *format, ...)
{
    char cause[sizeof err->cause]; /* an argument may be the old cause */
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    memcpy(err->cause, cause, sizeof cause);
    err->place = place;
}

static struct bytes line_of(struct bytes text, unsigned number)
{
    const char *at = text.data, *end = text.data + text.length;

    for (unsigned line = 1; at < end && line < number; at++)
        if (*at == '\n' || (*at == '\r' && (at + 1 == end || at[1] != '\n')))
            line++;

    const char *stop = at;

    while (stop < end && *stop != '\n' && *stop != '\r')
        stop++;
    return (struct bytes){at, (size_t)(stop - at)};
}

static char printable(char c)
{
    if ((unsigned char)c < ' ' || c == 0x7f)
        return ' ';
    return c;
}

static void add_excerpt(struct buffer *out, struct place place)
{
    struct bytes line = line_of(place.source->text, place.line);
    unsigned first = place.column > SHOWN_BEFORE ? place.column - SHOWN_BEFORE : 1, column = 0;

    buffer_printf(out, "%5u | ", place.line);
    for (size_t i = 0; i < line.length; i++) {
        if (((unsigned char)line.data[i] & 0xc0) != 0x80)
            column++;
        if (column >= first && column <= place.column + SHOWN_AFTER)
            buffer_add_char(out, printable(line.data[i]));
    }
    buffer_printf(out, "\n      | %*s^\n", (int)(place.column - first), "");
}

const char *error_render(struct arena *arena, const struct error *err)
{
    struct buffer out = buffer_new(arena);
    struct place place = err->place;

    if (!place.source)
        buffer_add_string(&out, "kontrak: ");
    else if (place.line == 0)
        buffer_printf(&out, "%s: ", place.source->path);
    else
        buffer_printf(&out, "%s:%u:%u: ", place.source->path, place.line, place.column);
    for (const char *at = err->cause; *at; at++)
        buffer_add_char(&out, printable(*at));
    buffer_add_char(&out, '\n');
    if (place.source && place.line > 0 && place.column > 0)
        add_excerpt(&out, place);
    return out.data;
}
