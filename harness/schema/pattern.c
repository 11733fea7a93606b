/* A schema's patterns are ECMA-262's. Where PCRE2 refuses their spelling, they are respelled. */
#include "parts.h"

#include <string.h>

static const struct {
    const char *ecma, *pcre;
} spellings[] = {
    {"\\\\", "\\\\"},
    {"\\w-", "\\w\\-"},
    {"\\d-", "\\d\\-"},
    {"\\s-", "\\s\\-"},
    {"\\p{Letter}", "\\p{L}"},
    {"\\p{Lowercase_Letter}", "\\p{Ll}"},
    {"\\p{Uppercase_Letter}", "\\p{Lu}"},
    {"\\p{Mark}", "\\p{M}"},
    {"\\p{Number}", "\\p{N}"},
    {"\\p{Decimal_Number}", "\\p{Nd}"},
    {"\\p{digit}", "\\p{Nd}"},
    {"\\p{Punctuation}", "\\p{P}"},
    {"\\p{Symbol}", "\\p{S}"},
    {"\\p{Separator}", "\\p{Z}"},
};

/* Returns how much of the text it took. */
static size_t add_respelled(struct buffer *out, const char *text)
{
    for (size_t i = 0; *text == '\\' && i < COUNT_OF(spellings); i++) {
        if (strncmp(text, spellings[i].ecma, strlen(spellings[i].ecma)) == 0) {
            buffer_add_string(out, spellings[i].pcre);
            return strlen(spellings[i].ecma);
        }
    }
    buffer_add_char(out, *text);
    return 1;
}

int pattern_compile(const struct regex **out, struct arena *arena, const struct value *pattern,
                    struct error *err)
{
    struct buffer text = buffer_new(arena);

    for (size_t at = 0; at < pattern->count;)
        at += add_respelled(&text, pattern->text + at);
    if (regex_compile(out, arena, buffer_bytes(&text), err) == 0)
        return 0;
    err->place = pattern->place;
    return -1;
}
