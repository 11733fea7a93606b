#include "kontrak/client/disguise.h"

#include <ctype.h>
#include <string.h>

/* From a range that is kept for documentation. Neighbouring requests get different ones. */
static void claim_address(struct exchange *exchange, const char *header, size_t serial)
{
    const char *address = arena_printf(exchange->arena, "%s203.0.113.%zu",
                                       strcmp(header, "Forwarded") == 0 ? "for=" : "", 1 + serial % 254);

    message_set_header(exchange->arena, &exchange->request, header, address);
}

static const char *toggle_last_slash(struct arena *arena, const char *path)
{
    size_t length = strlen(path);

    if (length > 1 && path[length - 1] == '/')
        return arena_copy(arena, path, length - 1);
    return arena_printf(arena, "%s/", path);
}

static const char *encode_a_letter(struct arena *arena, const char *path)
{
    for (size_t i = strlen(path); i-- > 0;) {
        bool is_in_escape = (i >= 1 && path[i - 1] == '%') || (i >= 2 && path[i - 2] == '%');

        if (isalnum((unsigned char)path[i]) && !is_in_escape)
            return arena_printf(arena, "%.*s%%%02X%s", (int)i, path, (unsigned)path[i], path + i + 1);
    }
    return path;
}

static const char *double_a_slash(struct arena *arena, const char *path)
{
    const char *slash = strrchr(path, '/');

    if (!slash)
        return "//";
    return arena_printf(arena, "%.*s/%s", (int)(slash - path), path, slash);
}

static void respell_path(struct exchange *exchange, const char *(*respell)(struct arena *, const char *))
{
    struct arena *arena = exchange->arena;
    const char *url = exchange->url, *host = url + strcspn(url, "/");

    host += strspn(host, "/");

    const char *path = host + strcspn(host, "/?#"), *rest = path + strcspn(path, "?#");

    exchange->url = arena_printf(arena, "%.*s%s%s", (int)(path - url), url,
                                 respell(arena, arena_copy(arena, path, (size_t)(rest - path))), rest);
}

static int compose(struct exchange *exchange, struct case_context *context, const struct outgoing *outgoing)
{
    const char *disguise = outgoing->context;

    if (request_compose(exchange, context, outgoing) < 0)
        return -1;
    if (strcmp(disguise, "doubled-slash") == 0)
        respell_path(exchange, double_a_slash);
    else if (strcmp(disguise, "last-slash") == 0)
        respell_path(exchange, toggle_last_slash);
    else if (strcmp(disguise, "percent-encoding") == 0)
        respell_path(exchange, encode_a_letter);
    else
        claim_address(exchange, disguise, context->run->sent);
    return 0;
}

void disguise_apply(struct outgoing *outgoing, const char *disguise)
{
    outgoing->compose = compose;
    outgoing->context = disguise;
    /* Such a path may not reach the API at all. */
    outgoing->is_unwatched = true;
}
