#include "kontrak/io/url.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <curl/curl.h>
#include <string.h>

static bool is_loopback(const char *host)
{
    struct in_addr address;
    const char *last_label = strrchr(host, '.');

    if (inet_pton(AF_INET, host, &address) == 1)
        return ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    return strcmp(host, "[::1]") == 0 || strcasecmp(last_label ? last_label + 1 : host, "localhost") == 0;
}

bool url_origin(struct origin *out, struct arena *arena, const char *url)
{
    CURLU *parts = must_have(curl_url());
    char *scheme = NULL, *host = NULL, *port = NULL;
    bool is_http = !curl_url_set(parts, CURLUPART_URL, url, CURLU_PATH_AS_IS) &&
                   !curl_url_get(parts, CURLUPART_SCHEME, &scheme, 0) &&
                   !curl_url_get(parts, CURLUPART_HOST, &host, 0) &&
                   !curl_url_get(parts, CURLUPART_PORT, &port, CURLU_DEFAULT_PORT) &&
                   (strcmp(scheme, "http") == 0 || strcmp(scheme, "https") == 0);

    if (is_http) {
        char *text = arena_printf(arena, "%s://%s:%s", scheme, host, port);

        for (char *at = text; *at; at++)
            *at = (char)tolower((unsigned char)*at);
        *out = (struct origin){text, is_loopback(host)};
    }
    curl_free(scheme);
    curl_free(host);
    curl_free(port);
    curl_url_cleanup(parts);
    return is_http;
}

const char *url_resolve(struct arena *arena, const char *base, const char *link)
{
    CURLU *parts = must_have(curl_url());
    char *whole = NULL;

    if (!curl_url_set(parts, CURLUPART_URL, base, 0) && !curl_url_set(parts, CURLUPART_URL, link, 0))
        curl_url_get(parts, CURLUPART_URL, &whole, 0);

    const char *resolved = whole ? arena_strdup(arena, whole) : NULL;

    curl_free(whole);
    curl_url_cleanup(parts);
    return resolved;
}

const char *url_path(struct arena *arena, const char *url)
{
    const char *host = url + strcspn(url, "/");

    host += strspn(host, "/");

    const char *path = host + strcspn(host, "/?#");

    return *path == '/' ? arena_copy(arena, path, strcspn(path, "?#")) : "/";
}
