/* The jar's handles never send. Cookies go out as a header of the exchange, so that they can be altered, go
 * to replicas, and show in the evidence. */
#include "kontrak/io/cookie_jar.h"

#include "kontrak/base/clock.h"
#include "kontrak/io/url.h"

#include <curl/curl.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_COOKIES = 150 };

/* The columns of a line in Netscape's format. */
enum { DOMAIN_COLUMN, PATH_COLUMN = 2, EXPIRY_COLUMN = 4, NAME_COLUMN, VALUE_COLUMN, COLUMNS };

struct cookie_jar {
    CURLSH *store;
};

static void release(void *store)
{
    curl_share_cleanup(store);
}

struct cookie_jar *cookie_jar_new(struct arena *arena)
{
    struct cookie_jar *jar = ARENA_NEW(arena, struct cookie_jar);

    jar->store = must_have(curl_share_init());
    curl_share_setopt(jar->store, CURLSHOPT_SHARE, CURL_LOCK_DATA_COOKIE);
    arena_defer(arena, release, jar->store);
    return jar;
}

static CURL *open_handle(const struct cookie_jar *jar)
{
    CURL *handle = must_have(curl_easy_init());

    curl_easy_setopt(handle, CURLOPT_SHARE, jar->store);
    return handle;
}

/* One handle would take only 50 cookies in all, as if they came in one response. */
static void store(struct cookie_jar *jar, const char *line)
{
    CURL *handle = open_handle(jar);

    curl_easy_setopt(handle, CURLOPT_COOKIELIST, line);
    curl_easy_cleanup(handle);
}

/* Both rules are from RFC 6265, section 5.1.4. */
static const char *default_path(struct arena *arena, const char *url)
{
    const char *path = url_path(arena, url), *slash = strrchr(path, '/');

    return slash == path ? "/" : arena_copy(arena, path, (size_t)(slash - path));
}

static bool is_under(const char *path, const char *prefix)
{
    size_t length = strlen(prefix);

    return length > 0 && strncmp(path, prefix, length) == 0 &&
           (prefix[length - 1] == '/' || path[length] == '/' || path[length] == '\0');
}

/* The engine takes the last of two paths. It wants a domain, and takes an address as just one host. */
static const char *line_for_engine(struct arena *arena, const char *header, const char *url)
{
    struct buffer line = buffer_new(arena);
    const char *at = header + strcspn(header, ";");

    buffer_printf(&line, "Set-Cookie: %.*s; Path=%s", (int)(at - header), header, default_path(arena, url));
    for (; *(at += strspn(at, "; \t")); at += strcspn(at, ";"))
        if (strncasecmp(at, "Domain", strlen("Domain")) != 0)
            buffer_printf(&line, "; %.*s", (int)strcspn(at, ";"), at);
    buffer_add_string(&line, "; Domain=127.0.0.1");
    return line.data;
}

void cookie_jar_take(struct cookie_jar *jar, const struct exchange *exchange)
{
    struct arena *arena = arena_new();

    for (size_t i = 0; i < exchange->response.header_count; i++) {
        struct header header = exchange->response.headers[i];

        if (strcasecmp(header.name, "Set-Cookie") != 0 || header.value[strcspn(header.value, "=;")] != '=' ||
            strpbrk(header.value, "\r\n"))
            continue;
        if (cookie_jar_select(arena, jar, NULL).count >= MAX_COOKIES)
            break;
        store(jar, line_for_engine(arena, header.value, exchange->url));
    }
    arena_free(arena);
}

static void insert(struct cookies *cookies, struct arena *arena, struct cookie cookie)
{
    size_t at = cookies->count;

    ARENA_PUSH(arena, cookies->items, cookies->count, cookie);
    for (; at > 0 && strlen(cookies->items[at - 1].path) < strlen(cookie.path); at--)
        cookies->items[at] = cookies->items[at - 1];
    cookies->items[at] = cookie;
}

struct cookies cookie_jar_select(struct arena *arena, const struct cookie_jar *jar, const char *url)
{
    const char *path = url ? url_path(arena, url) : NULL;
    CURL *handle = open_handle(jar);
    struct curl_slist *lines = NULL;
    struct cookies cookies = {0};

    curl_easy_getinfo(handle, CURLINFO_COOKIELIST, &lines);
    curl_easy_cleanup(handle);
    for (const struct curl_slist *line = lines; line; line = line->next) {
        char *rest = arena_strdup(arena, line->data);
        const char *columns[COLUMNS];

        for (size_t i = 0; i < COLUMNS; i++)
            columns[i] = rest ? strsep(&rest, "\t") : "";

        double expiry = strtod(columns[EXPIRY_COLUMN], NULL);
        bool is_http_only = strncmp(columns[DOMAIN_COLUMN], "#HttpOnly_", strlen("#HttpOnly_")) == 0;

        if ((expiry == 0 || expiry > clock_unix()) && (!path || is_under(path, columns[PATH_COLUMN])))
            insert(&cookies, arena,
                   (struct cookie){columns[NAME_COLUMN], columns[VALUE_COLUMN], columns[PATH_COLUMN],
                                   is_http_only});
    }
    curl_slist_free_all(lines);
    return cookies;
}
