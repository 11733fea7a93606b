#include "markdown_text.h"

#include "text.h"

#include <ctype.h>
#include <string.h>

/* Parsers give up on a long delimiter, so a run of backticks is broken up instead of outdone. */
static void add_span(struct buffer *out, const char *visible, size_t length)
{
    bool has_backtick = memchr(visible, '`', length);

    buffer_add_string(out, has_backtick ? "`` " : "`");
    for (size_t i = 0; i < length; i++) {
        if (visible[i] == '`' && i > 0 && visible[i - 1] == '`')
            buffer_add_string(out, "\\u0060");
        else
            buffer_add_char(out, visible[i]);
    }
    buffer_add_string(out, has_backtick ? " ``" : "`");
}

const char *markdown_code(struct arena *arena, const char *text, size_t max_length)
{
    const char *visible = text_excerpt(arena, text, max_length);
    struct buffer out = buffer_new(arena);

    if (*visible)
        add_span(&out, visible, strlen(visible));
    return out.data;
}

static bool is_letter(char c)
{
    return isalpha((unsigned char)c) || (unsigned char)c >= 0x80;
}

/* Letters and digits, with a sentence's punctuation around them. GitHub makes a link even of GH-1. */
static bool is_plain(const char *word, size_t length)
{
    size_t first = word[0] == '(' || word[0] == '"';
    bool has_letter = false;

    while (length > first && strchr(".,;:?!)\"", word[length - 1]))
        length--;
    for (size_t i = first; i < length; i++) {
        bool is_inside = i > first && i + 1 < length;
        bool joins = is_inside && strchr("-'", word[i]) && (is_letter(word[i + 1]) || !has_letter);

        if (!is_letter(word[i]) && !isdigit((unsigned char)word[i]) && !joins)
            return false;
        has_letter |= is_letter(word[i]);
    }
    return length > first;
}

const char *markdown_prose(struct arena *arena, const char *text, size_t max_length)
{
    const char *at = text_excerpt(arena, text, max_length);
    struct buffer out = buffer_new(arena);

    while (*(at += strspn(at, " "))) {
        size_t length = strcspn(at, " ");

        if (out.length > 0)
            buffer_add_char(&out, ' ');
        if (is_plain(at, length)) {
            buffer_add(&out, at, length);
            at += length;
            continue;
        }
        /* The end of a sentence reads better outside the code. */
        size_t code = length > 1 && strchr(".,;:", at[length - 1]) ? length - 1 : length;

        add_span(&out, at, code);
        buffer_add(&out, at + code, length - code);
        at += length;
    }
    return out.data;
}

const char *markdown_cell(struct arena *arena, const char *markdown)
{
    struct buffer out = buffer_new(arena);

    for (const char *at = markdown; *at; at++) {
        /* Parsers disagree on whether \\| ends a cell. */
        if (*at == '|')
            buffer_add_string(&out, at > markdown && at[-1] == '\\' ? "\\u007c" : "\\|");
        else
            buffer_add_char(&out, *at);
    }
    return out.data;
}
