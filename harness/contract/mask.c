#include "mask.h"

#include "kontrak/data/regex.h"

#include <string.h>

enum { LONGEST_LINE = 16 << 10 }; /* the rest of one with a secret is left out */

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

/* When in doubt it finds the start, so that all is masked. */
static struct bytes find(struct arena *arena, const char *pattern, struct bytes text)
{
    const struct regex *regex;
    struct bytes found = {0};
    struct error ignored;

    if (regex_compile(&regex, arena, bytes_of(pattern), &ignored) < 0 ||
        regex_search(regex, text, &found) == REGEX_GAVE_UP)
        return (struct bytes){text.data, 0};
    return found;
}

/* A source's text ends in a NUL. */
static struct bytes line_at(const char *start)
{
    return (struct bytes){start, strcspn(start, "\r\n")};
}

static struct bytes line_numbered(const struct source *source, unsigned number)
{
    struct bytes line = line_at(source->text.data);

    for (unsigned i = 1; i < number; i++) {
        const char *end = line.data + line.length;

        line = line_at(end + (strncmp(end, "\r\n", 2) == 0 ? 2 : *end != '\0'));
    }
    return line;
}

/* Between a CR and its LF it finds an empty line. */
static struct bytes line_before(const struct source *source, struct bytes line)
{
    const char *start = line.data - 1;

    while (start > source->text.data && start[-1] != '\n' && start[-1] != '\r')
        start--;
    return line_at(start);
}

/* A list's dash counts as indentation, since it may stand right under its key. */
static size_t indent_of(struct bytes line)
{
    return strspn(line.data, " \t-");
}

static bool is_under_secret(struct arena *arena, const struct source *source, struct bytes line)
{
    for (size_t indent = indent_of(line); indent > 0 && line.data > source->text.data;) {
        line = line_before(source, line);

        size_t outer = indent_of(line);

        if (outer >= indent || outer == line.length || line.data[outer] == '#')
            continue;
        if (find(arena, opens_secret, line).data)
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

    struct bytes line = line_numbered(source, err->place.line);
    struct bytes opening = find(arena, is_under_secret(arena, source, line) ? first_key : opens_secret, line);

    if (!opening.data)
        return;

    struct source *masked = ARENA_NEW(arena, struct source);
    struct buffer text = buffer_new(arena);

    buffer_add(&text, source->text.data, (size_t)(opening.data + opening.length - source->text.data));
    add_masked(&text, opening.data + opening.length,
               line.data + (line.length < LONGEST_LINE ? line.length : LONGEST_LINE));
    *masked = (struct source){source->path, buffer_bytes(&text)};
    err->place.source = masked;
}
