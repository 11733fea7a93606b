#include "html_text.h"

#include "kontrak/base/character.h"
#include "result.h"

#include <stdint.h>
#include <string.h>

static const char *replacement_of(char c)
{
    static const char *const replacements[UINT8_MAX + 1] = {
        ['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;", ['"'] = "&quot;",
        ['\n'] = "\\n",  ['\r'] = "\\r", ['\t'] = "\\t",
    };

    return replacements[(unsigned char)c];
}

/* Returns how many bytes the character had. */
static size_t add_character(struct buffer *out, struct bytes text, size_t at)
{
    const char *replacement = replacement_of(text.data[at]);

    if (replacement) {
        buffer_add_string(out, replacement);
        return 1;
    }

    struct character character = character_at(text, at);

    if (character.is_showable)
        buffer_add(out, text.data + at, character.length);
    else
        buffer_printf(out, character.code > 0xffff ? "\\U%08x" : "\\u%04x", character.code);
    return character.length;
}

/* How many bytes from the start need no second look. */
static size_t plain_length(const char *text, size_t most)
{
    size_t length = 0;

    while (length < most && text[length] >= ' ' && text[length] <= '~' && !replacement_of(text[length]))
        length++;
    return length;
}

static const char *escaped(struct arena *arena, const char *text, size_t characters, bool keeps_lines)
{
    struct bytes whole = bytes_of(text);

    if (plain_length(text, characters) == whole.length)
        return text;

    struct buffer out = buffer_new(arena);
    size_t at = 0;

    while (at < whole.length && characters > 0) {
        if (keeps_lines && text[at] == '\r' && text[at + 1] == '\n')
            at++;

        size_t plain =
            keeps_lines && (text[at] == '\n' || text[at] == '\t') ? 1 : plain_length(text + at, characters);

        buffer_add(&out, text + at, plain);
        at += plain ? plain : add_character(&out, whole, at);
        characters -= plain ? plain : 1;
    }
    if (at < whole.length)
        buffer_add_string(&out, "…");
    return out.data;
}

const char *html_brief(struct arena *arena, const char *text, size_t characters)
{
    return escaped(arena, text, characters, false);
}

const char *html_text(struct arena *arena, const char *text)
{
    return html_brief(arena, text, SIZE_MAX);
}

const char *html_field(struct arena *arena, const json_t *object, const char *key)
{
    return html_text(arena, field_text(object, key));
}

const char *html_lines(struct arena *arena, const char *text)
{
    return escaped(arena, text, SIZE_MAX, true);
}

void html_fact(struct buffer *out, const char *label, const char *markup)
{
    if (*markup)
        buffer_printf(out, "<div><dt>%s</dt><dd>%s</dd></div>\n", label, markup);
}

const char *html_duration(struct arena *arena, double ms)
{
    if (ms >= 1000)
        return arena_printf(arena, ms < 99950 ? "%.3g s" : "%.0f s", ms / 1000);
    return arena_printf(arena, ms > 0 && ms < 10 ? "%.2g ms" : "%.0f ms", ms > 0 ? ms : 0);
}
