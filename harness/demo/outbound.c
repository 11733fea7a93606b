/* What the webhook sender and the client agree on: where they may go, and how long they wait. */
#include "parts.h"

#include "kontrak/base/random.h"

enum { FIRST_WAIT_MS = 150, MOST_DOUBLINGS = 2 };

struct evhttp_uri *demo_parse_loopback(const char *url)
{
    struct evhttp_uri *uri = url ? evhttp_uri_parse(url) : NULL;

    if (!uri)
        return NULL;

    const char *scheme = evhttp_uri_get_scheme(uri), *host = evhttp_uri_get_host(uri);

    if (scheme && strcmp(scheme, "http") == 0 && host && strcmp(host, "127.0.0.1") == 0 &&
        evhttp_uri_get_port(uri) > 0 && !evhttp_uri_get_userinfo(uri))
        return uri;
    evhttp_uri_free(uri);
    return NULL;
}

bool demo_is_loopback(const char *url)
{
    struct evhttp_uri *uri = demo_parse_loopback(url);

    if (!uri)
        return false;
    evhttp_uri_free(uri);
    return true;
}

unsigned demo_longest_wait_ms(unsigned attempts)
{
    return (unsigned)FIRST_WAIT_MS << (attempts > MOST_DOUBLINGS ? MOST_DOUBLINGS : attempts - 1);
}

unsigned demo_wait_ms(unsigned attempts)
{
    unsigned half = demo_longest_wait_ms(attempts) / 2;

    return half + (unsigned)random_below(half);
}
