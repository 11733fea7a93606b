#include "text.h"

#include <locale.h>
#include <stdint.h>
#include <string.h>
#include <wchar.h>

struct character {
    size_t length;
    unsigned code;
    int width; /* negative if it is not printable */
};

/* Reports are UTF-8 whatever the user's locale is. */
static struct character character_at(const char *text)
{
    static locale_t utf8;
    mbstate_t state = {0};
    wchar_t code;

    if (*text >= ' ' && *text <= '~')
        return (struct character){1, (unsigned)*text, 1};
    if (!utf8)
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);

    locale_t before = uselocale(utf8);
    size_t length = mbrtowc(&code, text, strnlen(text, 4), &state);
    struct character character = {1, 0xfffd, -1};

    if (length <= 4)
        character = (struct character){length, (unsigned)code, wcwidth(code)};
    uselocale(before);
    return character;
}

static bool reorders_or_hides(unsigned code)
{
    static const unsigned ranges[][2] = {{0x61c, 0x61c},    {0x200b, 0x200f}, {0x2028, 0x202e},
                                         {0x2060, 0x206f},  {0xfeff, 0xfeff}, {0xfff9, 0xfffb},
                                         {0xe0000, 0xe007f}};

    for (size_t i = 0; i < COUNT_OF(ranges); i++)
        if (code >= ranges[i][0] && code <= ranges[i][1])
            return true;
    return false;
}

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

    for (const char *at = text; *at;) {
        struct character character = character_at(at);
        const char *control = strchr(controls, *at);

        if (control)
            buffer_printf(&out, "\\%c", letters[control - controls]);
        else if (character.width < 0 || reorders_or_hides(character.code))
            buffer_printf(&out, character.code > 0xffff ? "\\U%08x" : "\\u%04x", character.code);
        else if (opens_ci_command(text, at))
            buffer_add_string(&out, "\\[");
        else
            buffer_add(&out, at, character.length);
        at += character.length;
    }
    return out.data;
}

/* Returns the bytes that fit, and takes their width from `columns`. */
static size_t take_columns(const char *text, size_t *columns)
{
    size_t length = 0;

    while (text[length]) {
        struct character character = character_at(text + length);
        size_t width = character.width < 0 ? 1 : (size_t)character.width;

        if (width > *columns)
            break;
        *columns -= width;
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
