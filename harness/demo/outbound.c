/* What the demo's own requests share: where they may go, how long they wait, and how they are sent. */
#include "parts.h"

#include "kontrak/base/random.h"

#include <event2/event.h>
#include <stdio.h>

enum { FIRST_WAIT_MS = 150, MOST_DOUBLINGS = 2, MAX_RESPONSE = 16 * 1024 };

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

static void hang_up(struct poster *poster)
{
    if (poster->connection)
        evhttp_connection_free(poster->connection);
    poster->connection = NULL;
}

bool demo_post(struct poster *poster, struct evhttp_request *request, unsigned port, const char *target,
               int timeout_seconds)
{
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
    char host[sizeof "127.0.0.1:4294967295"];

    snprintf(host, sizeof host, "127.0.0.1:%u", port);
    evhttp_add_header(headers, "Host", host);
    evhttp_add_header(headers, "Content-Type", "application/json");
    hang_up(poster);
    poster->connection = must_have(
        evhttp_connection_base_new(event_get_base(poster->timer), NULL, "127.0.0.1", (uint16_t)port));
    evhttp_connection_set_timeout(poster->connection, timeout_seconds);
    evhttp_connection_set_max_headers_size(poster->connection, MAX_RESPONSE);
    evhttp_connection_set_max_body_size(poster->connection, MAX_RESPONSE);
    return evhttp_make_request(poster->connection, request, EVHTTP_REQ_POST, target) == 0;
}

void demo_poster_resume_in(struct poster *poster, long milliseconds)
{
    evtimer_add(poster->timer, (&(struct timeval){milliseconds / 1000, milliseconds % 1000 * 1000}));
}

void demo_poster_close(struct poster *poster)
{
    hang_up(poster);
    event_free(poster->timer);
}
