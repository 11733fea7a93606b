/* References are resolved here and not by libcurl, which takes no urn: or tag: as a base. */
#include "parts.h"

#include "kontrak/base/encoding.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* With its colon; 0 if there is none. */
static size_t scheme_length(const char *uri)
{
    size_t length = strcspn(uri, ":/?#");

    return isalpha((unsigned char)*uri) && uri[length] == ':' ? length + 1 : 0;
}

bool uri_has_scheme(const char *uri)
{
    return scheme_length(uri) > 0;
}

static size_t path_start(const char *uri)
{
    size_t at = scheme_length(uri);

    return strncmp(uri + at, "//", 2) == 0 ? at + 2 + strcspn(uri + at + 2, "/?") : at;
}

static const char *without_dot_segments(char *uri)
{
    char *path = uri + path_start(uri), *out = path;
    const char *in = path;

    while (*in == '/') {
        size_t length = 1 + strcspn(in + 1, "/?");

        if (length == 3 && strncmp(in, "/..", length) == 0) {
            while (out > path && *--out != '/')
                continue;
        } else if (length != 2 || in[1] != '.') {
            memmove(out, in, length);
            out += length;
        }
        in += length;
    }
    memmove(out, in, strlen(in) + 1);
    return uri;
}

/* How much of the base stays in front of the reference. */
static size_t kept_length(const char *base, const char *reference)
{
    size_t start = path_start(base), end = strcspn(base, "?");

    if (uri_has_scheme(reference))
        return 0;
    if (*reference == '/')
        return reference[1] == '/' ? scheme_length(base) : start;
    while (*reference != '?' && end > start && base[end - 1] != '/')
        end--;
    return end;
}

const char *uri_resolve(struct arena *arena, const char *base, const char *reference)
{
    size_t length = strcspn(reference, "#"), kept = kept_length(base, reference);
    bool needs_slash = kept > scheme_length(base) && kept == path_start(base) && *reference != '/';

    if (length == 0)
        return base;
    return without_dot_segments(
        arena_printf(arena, "%.*s%s%.*s", (int)kept, base, needs_slash ? "/" : "", (int)length, reference));
}

const char *uri_of_file(struct arena *arena, const char *path)
{
    struct buffer uri = buffer_new(arena);
    char *real = realpath(path, NULL);

    buffer_add_string(&uri, real || *path == '/' ? "file://" : "file:///");
    for (const char *at = real ? real : path; *at; at++) {
        if (*at == '/')
            buffer_add_char(&uri, '/');
        else
            percent_encode(&uri, (struct bytes){at, 1});
    }
    free(real);
    return uri.data;
}
