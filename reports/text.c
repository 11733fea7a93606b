#include "text.h"

#include "kontrak/base/character.h"

#include <stdint.h>
#include <string.h>

/* Runners obey ##[, ##vso[ and ##teamcity[ anywhere in a line. */
static bool opens_ci_command(const char *text, const char *at)
{
    if (*at != '[')
        return false;
    while (at > text && (at[-1] | 0x20) >= 'a' && (at[-1] | 0x20) <= 'z')
        at--;
    return at - text >= 2 && at[-1] == '#' && at[-2] == '#';
}

const char *text_visible(struct arena *arena, const char *text)
{
    static const char controls[] = "\n\r\t", letters[] = "nrt";
    struct buffer out = buffer_new(arena);
    struct bytes whole = bytes_of(text);

    for (const char *at = text; *at;) {
        struct character character = character_at(whole, (size_t)(at - text));
        const char *control = strchr(controls, *at);

        if (control)
            buffer_printf(&out, "\\%c", letters[control - controls]);
        else if (!character.is_showable)
            buffer_printf(&out, character.code > 0xffff ? "\\U%08x" : "\\u%04x", character.code);
        else if (opens_ci_command(text, at))
            buffer_add_string(&out, "\\[");
        else
            buffer_add(&out, at, character.length);
        at += character.length;
    }
    return out.data;
}

const char *text_excerpt(struct arena *arena, const char *text, size_t max_length)
{
    struct buffer out = buffer_new(arena);

    if (!characters_add(&out, bytes_of(text_visible(arena, text)), max_length))
        buffer_add_string(&out, "…");
    return out.data;
}

/* Returns the bytes that fit, and takes their width from `columns`. */
static size_t take_columns(const char *text, size_t *columns)
{
    struct bytes whole = bytes_of(text);
    size_t length = 0;

    while (length < whole.length) {
        struct character character = character_at(whole, length);

        if (character.columns > *columns)
            break;
        *columns -= character.columns;
        length += character.length;
    }
    return length;
}

size_t text_width(const char *text)
{
    size_t left = SIZE_MAX;

    take_columns(text, &left);
    return SIZE_MAX - left;
}

size_t text_fit(const char *text, size_t columns)
{
    return take_columns(text, &columns);
}
