/* The benchmarks' server, quick enough not to be what they measure. usage: target [CERT KEY]
 * It prints its port, and serves on loopback:
 *   POST /safe/NAME    a write that honours Idempotency-Key
 *   POST /racy/NAME    the same, but 1 ms passes between looking a key up and inserting it
 *   POST /large/NAME   the same as /safe/, with responses of 20 KB
 *   GET /count/REF     how often that reference took effect
 *   POST /gather       responds once 20 have come, with the microseconds from the first to the last */
#include "kontrak/base/clock.h"

#include <event2/buffer.h>
#include <event2/bufferevent_ssl.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/listener.h>
#include <jansson.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/ssl.h>
#include <signal.h>
#include <string.h>

enum { CROWD = 20, LINES_OF_20_KB = 200, WINDOW_MICROSECONDS = 1000 };

static struct event_base *loop;
static json_t *keys, *effects;

static void respond(struct evhttp_request *request, int status, const char *member, json_int_t number)
{
    struct evbuffer *body = evhttp_request_get_output_buffer(request);
    bool is_large = strncmp(evhttp_request_get_uri(request), "/large/", strlen("/large/")) == 0;

    evbuffer_add_printf(body, "{\"%s\":%lld", member, number);
    for (int line = 0; is_large && line < LINES_OF_20_KB; line++)
        evbuffer_add_printf(body, ",\"line_%03d\":{\"sku\":\"A-%04d\",\"name\":\"%049d\",\"units\":%d}", line,
                            line, line, line % 10);
    evbuffer_add_printf(body, "}");
    evhttp_send_reply(request, status, "-", NULL);
}

static json_t *body_of(struct evhttp_request *request)
{
    struct evbuffer *input = evhttp_request_get_input_buffer(request);
    const char *text = (const char *)evbuffer_pullup(input, -1);

    return text ? json_loadb(text, evbuffer_get_length(input), 0, NULL) : NULL;
}

static void key_of(char *key, size_t size, struct evhttp_request *request)
{
    const char *given = evhttp_find_header(evhttp_request_get_input_headers(request), "Idempotency-Key");

    snprintf(key, size, "%s %s", evhttp_request_get_uri(request), given ? given : "");
}

static void insert(evutil_socket_t unused, short events, void *request)
{
    static json_int_t last_id;
    json_t *body = body_of(request);
    const char *reference = json_string_value(json_object_get(body, "reference"));
    char key[512];

    (void)unused, (void)events;
    key_of(key, sizeof key, request);
    json_object_set_new(effects, reference,
                        json_integer(json_integer_value(json_object_get(effects, reference)) + 1));
    json_object_set_new(keys, key, json_pack("[o I]", body, ++last_id));
    respond(request, 201, "id", last_id);
}

static void write_once(struct evhttp_request *request, bool is_racy)
{
    json_t *body = body_of(request);
    char key[512];

    key_of(key, sizeof key, request);
    const json_t *known = json_object_get(keys, key);

    if (!json_is_string(json_object_get(body, "reference")))
        respond(request, 400, "error", 400);
    else if (known && json_equal(json_array_get(known, 0), body))
        respond(request, 201, "id", json_integer_value(json_array_get(known, 1)));
    else if (known)
        respond(request, 422, "error", 422);
    else if (is_racy)
        event_base_once(loop, -1, EV_TIMEOUT, insert, request, &(struct timeval){0, WINDOW_MICROSECONDS});
    else
        insert(-1, 0, request);
    json_decref(body);
}

static void gather(struct evhttp_request *request)
{
    static struct evhttp_request *waiting[CROWD];
    static size_t count;
    static double first;
    double now = clock_monotonic();

    first = count == 0 ? now : first;
    waiting[count++] = request;
    if (count < CROWD)
        return;
    while (count > 0)
        respond(waiting[--count], 200, "spread", (json_int_t)((now - first) * 1e6));
}

static void on_request(struct evhttp_request *request, void *unused)
{
    const char *path = evhttp_request_get_uri(request);

    (void)unused;
    if (strcmp(path, "/gather") == 0)
        gather(request);
    else if (strncmp(path, "/count/", strlen("/count/")) == 0)
        respond(request, 200, "count",
                json_integer_value(json_object_get(effects, path + strlen("/count/"))));
    else
        write_once(request, strncmp(path, "/racy/", strlen("/racy/")) == 0);
}

static struct bufferevent *on_tls_connection(struct event_base *base, void *context)
{
    return bufferevent_openssl_socket_new(base, -1, SSL_new(context), BUFFEREVENT_SSL_ACCEPTING,
                                          BEV_OPT_CLOSE_ON_FREE);
}

int main(int count, char **words)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    struct event_config *config = event_config_new();
    SSL_CTX *tls = SSL_CTX_new(TLS_server_method());
    socklen_t size = sizeof address;

    signal(SIGPIPE, SIG_IGN);
    /* The default clock would round the window up to several milliseconds. */
    event_config_set_flag(config, EVENT_BASE_FLAG_PRECISE_TIMER | EVENT_BASE_FLAG_NO_CACHE_TIME);
    loop = event_base_new_with_config(config);
    keys = json_object();
    effects = json_object();

    struct evhttp *server = evhttp_new(loop);
    struct evconnlistener *listener = must_have(
        evconnlistener_new_bind(loop, NULL, NULL, 0, SOMAXCONN, (struct sockaddr *)&address, (int)size));

    if (count == 3 && (SSL_CTX_use_certificate_chain_file(tls, words[1]) != 1 ||
                       SSL_CTX_use_PrivateKey_file(tls, words[2], SSL_FILETYPE_PEM) != 1))
        return 2;
    if (count == 3)
        evhttp_set_bevcb(server, on_tls_connection, tls);
    evhttp_bind_listener(server, listener);
    evhttp_set_default_content_type(server, "application/json");
    evhttp_set_gencb(server, on_request, NULL);
    setsockopt(evconnlistener_get_fd(listener), IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    getsockname(evconnlistener_get_fd(listener), (struct sockaddr *)&address, &size);
    printf("%u\n", ntohs(address.sin_port));
    fflush(stdout);
    return event_base_dispatch(loop);
}
