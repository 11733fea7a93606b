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
    char c = text.data[at];

    if (replacement_of(c)) {
        buffer_add_string(out, replacement_of(c));
        return 1;
    }
    if (c >= ' ' && c <= '~') {
        buffer_add_char(out, c);
        return 1;
    }

    struct character character = character_at(text, at);

    if (character.is_showable)
        buffer_add(out, text.data + at, character.length);
    else
        buffer_printf(out, character.code > 0xffff ? "\\U%08x" : "\\u%04x", character.code);
    return character.length;
}

const char *html_brief(struct arena *arena, const char *text, size_t characters)
{
    struct buffer out = buffer_new(arena);
    struct bytes whole = bytes_of(text ? text : "");
    size_t at = 0;

    for (; at < whole.length && characters > 0; characters--)
        at += add_character(&out, whole, at);
    if (at < whole.length)
        buffer_add_string(&out, "…");
    return out.data;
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
    struct buffer out = buffer_new(arena);
    struct bytes whole = bytes_of(text);

    for (size_t at = 0; at < whole.length;) {
        if (text[at] == '\r' && text[at + 1] == '\n')
            at++;
        if (text[at] == '\n' || text[at] == '\t')
            buffer_add_char(&out, text[at++]);
        else
            at += add_character(&out, whole, at);
    }
    return out.data;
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

const char *html_counted(struct arena *arena, size_t count, const char *noun)
{
    return arena_printf(arena, "%zu %s%s", count, noun, count == 1 ? "" : "s");
}
