/* I-Regexp is close to a subset of PCRE2's syntax. This refuses the rest, and translates what differs. */
#include "jsonpath_tree.h"

#include <string.h>

struct translation {
    const char *at, *end; /* a NUL follows the pattern */
    struct buffer out;
};

static bool is_one_of(char c, const char *choices)
{
    return c && strchr(choices, c);
}

static bool copy(struct translation *text, size_t length)
{
    buffer_add(&text->out, text->at, length);
    text->at += length;
    return true;
}

static bool replace(struct translation *text, const char *replacement)
{
    buffer_add_string(&text->out, replacement);
    text->at++;
    return true;
}

static bool copy_escape(struct translation *text)
{
    const char *at = text->at;

    if (is_one_of(at[1], "()*+-.?[\\]^nrt{|}"))
        return copy(text, 2);
    if (!is_one_of(at[1], "pP") || at[2] != '{' || !is_one_of(at[3], "LMNPZSC"))
        return false;

    size_t closing = islower((unsigned char)at[4]) ? 5 : 4;

    return at[closing] == '}' && copy(text, closing + 1);
}

static bool copy_class(struct translation *text)
{
    copy(text, text->at[1] == '^' ? 2 : 1);
    if (*text->at == ']')
        return false;
    while (*text->at != ']') {
        if (text->at == text->end || *text->at == '[')
            return false;
        /* Escaped, or PCRE2 would take [:a:] for a POSIX class. */
        if (is_one_of(*text->at, ":.="))
            buffer_add_char(&text->out, '\\');
        if (!(*text->at == '\\' ? copy_escape(text) : copy(text, 1)))
            return false;
    }
    return copy(text, 1);
}

static bool copy_quantifier(struct translation *text)
{
    static const char digits[] = "0123456789";

    if (*text->at != '{')
        return copy(text, 1);

    size_t length = 1 + strspn(text->at + 1, digits);

    if (length == 1)
        return false;
    if (text->at[length] == ',')
        length += 1 + strspn(text->at + length + 1, digits);
    return text->at[length] == '}' && copy(text, length + 1);
}

static bool copy_token(struct translation *text)
{
    switch (*text->at) {
    case '\\':
        return copy_escape(text);
    case '[':
        return copy_class(text);
    case '.':
        return replace(text, "[^\\n\\r]");
    case '(':
        return replace(text, "(?:");
    case ']':
    case '}':
        return false;
    default:
        return copy(text, 1);
    }
}

static bool translate(struct translation *text)
{
    bool may_repeat = false;
    long depth = 0;

    while (text->at < text->end) {
        char c = *text->at;
        bool repeats = is_one_of(c, "*+?{");

        depth += (c == '(') - (c == ')');
        if (depth < 0 || !(repeats ? may_repeat && copy_quantifier(text) : copy_token(text)))
            return false;
        may_repeat = !repeats && c != '(' && c != '|';
    }
    return depth == 0;
}

const struct regex *iregexp_compile(struct arena *arena, struct bytes pattern, bool whole)
{
    const char *source = arena_copy(arena, pattern.data, pattern.length);
    struct translation text = {source, source + pattern.length, buffer_new(arena)};
    const struct regex *regex;
    struct error ignored;

    buffer_add_string(&text.out, whole ? "^(?:" : "");
    if (!translate(&text))
        return NULL;
    buffer_add_string(&text.out, whole ? ")$" : "");
    return regex_compile(&regex, arena, buffer_bytes(&text.out), &ignored) == 0 ? regex : NULL;
}
