#include "mask.h"

#include "kontrak/data/regex.h"

#include <string.h>

/* A key whose value may hold a credential; also an anchored scalar, and a URL with a password. */
static const char opens_secret[] = "(?i)(?<![\\w$.-])(?:auth|identities|vars|basic|signature|"
                                   "[\\w-]*(?:se?[cr]{2}e?ts?|secert|passw|bearer|token|authorization|cookie|"
                                   "api.?key)[\\w-]*)[\"']?[ \\t]*[:=]"
                                   "|\\bbearer |&[\\w-]+ +(?=[^\\s{\\[])|://(?=[^/\\s]*@)";
/* What stays readable there: a key where one can stand, a template, and punctuation. */
static const char stays[] =
    "\\A(?:[{,]\\s*(?:[\\w-]+:(?=\\s|\\z)|\"[\\w-]+\":)|\\$\\{[\\w.-]+\\}|[\\s{}\\[\\],])";
static const char first_key[] =
    "\\A[\\s-]*(?:(?:scheme|algorithm|encoding): +[\\w-]{1,20}\\z|[\\w-]+:(?=\\s|\\z)|\"[\\w-]+\":)?";

static struct bytes find(struct arena *arena, const char *pattern, struct bytes text)
{
    const struct regex *regex;
    struct bytes found = {0};
    struct error ignored;

    if (regex_compile(&regex, arena, bytes_of(pattern), &ignored) < 0 ||
        regex_search(regex, text, &found) != REGEX_MATCH)
        return (struct bytes){0};
    return found;
}

/* Lines up to the wanted one. A source's text ends in a NUL. */
static struct bytes *split_lines(struct arena *arena, const struct source *source, unsigned count)
{
    struct bytes *lines = ARENA_ARRAY(arena, struct bytes, count);
    const char *at = source->text.data;

    for (unsigned i = 0; i < count; i++) {
        lines[i] = (struct bytes){at, strcspn(at, "\r\n")};
        at += lines[i].length;
        at += strncmp(at, "\r\n", 2) == 0 ? 2 : *at != '\0';
    }
    return lines;
}

/* A list's dash counts as indentation, since it may stand right under its key. */
static size_t indent_of(struct bytes line)
{
    return strspn(line.data, " \t-");
}

static bool is_under_secret(struct arena *arena, const struct bytes *lines, size_t index)
{
    for (size_t indent = indent_of(lines[index]); indent > 0 && index-- > 0;) {
        size_t outer = indent_of(lines[index]);

        if (outer >= indent || outer == lines[index].length || lines[index].data[outer] == '#')
            continue;
        if (find(arena, opens_secret, lines[index]).data)
            return true;
        indent = outer;
    }
    return false;
}

/* One star for each character, so that the caret stays right. */
static void add_masked(struct buffer *out, const char *at, const char *end)
{
    const struct regex *readable;
    struct error ignored;
    char quote = '\0';

    if (regex_compile(&readable, out->arena, bytes_of(stays), &ignored) < 0)
        return;
    while (at < end) {
        struct bytes kept;

        if ((!quote || *at == '$') &&
            regex_search(readable, (struct bytes){at, (size_t)(end - at)}, &kept) == REGEX_MATCH) {
            buffer_add(out, kept.data, kept.length);
            at += kept.length;
            continue;
        }
        bool is_quote = quote ? *at == quote && at[-1] != '\\' : *at == '"' || *at == '\'';

        if (is_quote) {
            quote = (char)(quote ? '\0' : *at);
            buffer_add_char(out, *at);
        } else if (((unsigned char)*at & 0xc0) != 0x80) {
            buffer_add_char(out, '*');
        }
        at++;
    }
}

void mask_error_line(struct arena *arena, struct error *err)
{
    const struct source *source = err->place.source;

    if (!source || err->place.line == 0)
        return;

    const struct bytes *lines = split_lines(arena, source, err->place.line);
    struct bytes line = lines[err->place.line - 1];
    struct bytes opening =
        find(arena, is_under_secret(arena, lines, err->place.line - 1) ? first_key : opens_secret, line);

    if (!opening.data)
        return;

    struct source *masked = ARENA_NEW(arena, struct source);
    struct buffer text = buffer_new(arena);

    buffer_add(&text, source->text.data, (size_t)(opening.data + opening.length - source->text.data));
    add_masked(&text, opening.data + opening.length, line.data + line.length);
    *masked = (struct source){source->path, buffer_bytes(&text)};
    err->place.source = masked;
}
