/* A document's servers. The draft takes only their base path; the host always comes from the user. */
#include "parts.h"

#include <string.h>

static const struct value *servers_of(const struct openapi *api, const struct endpoint *endpoint)
{
    const struct value *holders[] = {endpoint->node.value, endpoint->item.value};

    for (size_t i = 0; i < COUNT_OF(holders); i++)
        if (value_item(value_get(holders[i], "servers"), 0))
            return value_get(holders[i], "servers");
    return api->servers;
}

static const char *url_of(struct arena *arena, const struct value *server)
{
    const char *written = node_text((struct node){.value = server}, "url");
    struct value *defaults = value_list(arena);

    FOR_ITEMS (name, path_names(arena, written)) {
        struct node variable = {.value = value_get(value_get(server, "variables"), name->text)};

        value_append(arena, defaults,
                     value_string(arena, path_fill(arena, node_text(variable, "default"), NULL)));
    }
    return path_fill(arena, written, defaults);
}

static const char *host_of(const char *url)
{
    const char *slash = strchr(url, '/');

    return slash && slash[1] == '/' ? slash + 2 : NULL;
}

/* The one that is most like what the user will aim at. */
static const struct value *test_server(struct arena *arena, const struct value *servers)
{
    static const char signs[] = "sandbox test testing staging dev development local localhost";

    FOR_ITEMS (server, servers)
        if (words_meet(arena, signs, url_of(arena, server)) ||
            words_meet(arena, signs, value_text(value_get(server, "description"))))
            return server;
    return value_item(servers, 0);
}

/* A draft is committed and passed around, and either may be a credential. */
static const char *without_user_and_query(struct arena *arena, const char *url)
{
    const char *host = host_of(url) ? host_of(url) : url, *mark = memrchr(host, '@', strcspn(host, "/?"));
    const char *kept = mark ? mark + 1 : host;

    return arena_printf(arena, "%.*s%.*s", (int)(host - url), url, (int)strcspn(kept, "?"), kept);
}

const struct value *server_urls(const struct openapi *api, const struct endpoint *endpoint)
{
    struct value *urls = value_list(api->arena);

    FOR_ITEMS (server, servers_of(api, endpoint)) {
        const char *description = node_text((struct node){.value = server}, "description");
        const char *url = without_user_and_query(api->arena, url_of(api->arena, server));

        value_append(api->arena, urls,
                     value_string(api->arena, arena_printf(api->arena, *description ? "%s (%s)" : "%s%s", url,
                                                           description)));
    }
    return urls;
}

const char *server_base_path(const struct openapi *api, const struct endpoint *endpoint)
{
    const char *url = url_of(api->arena, test_server(api->arena, servers_of(api, endpoint))), *path = url;

    if (host_of(url))
        path = host_of(url) + strcspn(host_of(url), "/?");
    else if (memchr(url, '.', strcspn(url, "/")) || memchr(url, ':', strcspn(url, "/")))
        path += strcspn(url, "/");
    path += strspn(path, "/");

    size_t length = strcspn(path, "?");

    while (length > 0 && path[length - 1] == '/')
        length--;
    return length > 0 ? arena_printf(api->arena, "/%.*s", (int)length, path) : "";
}

bool server_is_under(const struct openapi *api, const struct endpoint *endpoint, const char *domains)
{
    FOR_ITEMS (server, servers_of(api, endpoint)) {
        const char *host = host_of(url_of(api->arena, server));

        for (const char *at = host ? arena_copy(api->arena, host, strcspn(host, ":/")) : NULL; at && *at;
             at = strchr(at + 1, '.'))
            if (words_have(domains, at + (*at == '.')))
                return true;
    }
    return false;
}
