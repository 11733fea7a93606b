#include "kontrak/base/character.h"

#include <locale.h>
#include <wchar.h>

enum { LAST_CODE = 0x10ffff };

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

static bool is_plain(char c)
{
    return c >= ' ' && c <= '~';
}

static locale_t utf8;

void characters_prepare(void)
{
    if (!utf8)
        utf8 = must_have(newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0));
}

struct character character_at(struct bytes text, size_t at)
{
    /* Nearly all text is this, and a change of locale for each byte is slow. */
    if (is_plain(text.data[at]))
        return (struct character){1, (unsigned)text.data[at], 1, true, true};
    characters_prepare();

    locale_t before = uselocale(utf8);
    wchar_t code = 0;
    size_t length = mbrtowc(&code, text.data + at, text.length - at, &(mbstate_t){0});
    int width = wcwidth(code);

    uselocale(before);
    if (length > 4 || code > LAST_CODE)
        return (struct character){.length = 1, .code = 0xfffd, .columns = 1};
    return (struct character){
        .length = code ? length : 1,
        .code = (unsigned)code,
        .columns = width < 0 ? 1 : (size_t)width,
        .is_valid = true,
        .is_showable = code && width >= 0 && !reorders_or_hides((unsigned)code),
    };
}

bool characters_add(struct buffer *out, struct bytes text, size_t max_length)
{
    size_t plain = 0;

    while (plain < text.length && plain < max_length && is_plain(text.data[plain]))
        plain++;
    buffer_add(out, text.data, plain);
    max_length -= plain;
    for (size_t at = plain; at < text.length;) {
        struct character character = character_at(text, at);
        struct bytes kept = character.is_valid && character.code
                                ? (struct bytes){text.data + at, character.length}
                                : bytes_of("\ufffd");

        if (kept.length > max_length)
            return false;
        buffer_add(out, kept.data, kept.length);
        max_length -= kept.length;
        at += character.length;
    }
    return true;
}
