#include "kontrak/base/error.h"

#include "kontrak/base/character.h"

#include <stdint.h>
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

static bool ends_line(struct bytes text, size_t at)
{
    return text.data[at] == '\n' ||
           (text.data[at] == '\r' && (at + 1 == text.length || text.data[at + 1] != '\n'));
}

struct place place_after(struct place place, size_t from, size_t offset)
{
    struct bytes text = place.source->text;

    for (size_t at = from; at < offset && at < text.length; at++) {
        place.column += ((unsigned char)text.data[at] & 0xc0) != 0x80;
        if (ends_line(text, at))
            place = (struct place){place.source, place.line + 1, 1};
    }
    return place;
}

struct place place_in(const struct source *source, size_t offset)
{
    return place_after((struct place){source, 1, 1}, 0, offset);
}

static struct bytes line_of(struct bytes text, unsigned number)
{
    const char *at = text.data, *end = text.data + text.length;

    for (unsigned line = 1; at < end && line < number; at++)
        line += ends_line(text, (size_t)(at - text.data));

    const char *stop = at;

    while (stop < end && *stop != '\n' && *stop != '\r')
        stop++;
    return (struct bytes){at, (size_t)(stop - at)};
}

/* Adds one character in place of each from `first` to `last`, so that the caret stays right. */
static void add_showable(struct buffer *out, struct bytes text, size_t first, size_t last)
{
    for (size_t at = 0, column = 1; at < text.length && column <= last; column++) {
        struct character character = character_at(text, at);

        if (column >= first && character.is_showable)
            buffer_add(out, text.data + at, character.length);
        else if (column >= first)
            buffer_add_string(out, character.code < 0x80 ? " " : "\ufffd");
        at += character.length;
    }
}

static void add_excerpt(struct buffer *out, struct place place)
{
    unsigned first = place.column > SHOWN_BEFORE ? place.column - SHOWN_BEFORE : 1;

    buffer_printf(out, "%5u | ", place.line);
    add_showable(out, line_of(place.source->text, place.line), first, (size_t)place.column + SHOWN_AFTER);
    buffer_printf(out, "\n      | %*s^\n", (int)(place.column - first), "");
}

const char *error_render(struct arena *arena, const struct error *err)
{
    struct buffer out = buffer_new(arena);
    struct place place = err->place;

    add_showable(&out, bytes_of(place.source ? place.source->path : "kontrak"), 1, SIZE_MAX);
    if (place.source && place.line > 0)
        buffer_printf(&out, ":%u:%u", place.line, place.column);
    buffer_add_string(&out, ": ");
    add_showable(&out, bytes_of(err->cause), 1, SIZE_MAX);
    buffer_add_char(&out, '\n');
    if (place.source && place.line > 0 && place.column > 0)
        add_excerpt(&out, place);
    return out.data;
}
