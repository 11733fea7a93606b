#include "kontrak/io/listener.h"

#include "callers.h"
#include "kontrak/base/clock.h"
#include "kontrak/io/descriptors.h"
#include "kontrak/io/task.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/http.h>
#include <event2/keyvalq_struct.h>
#include <netdb.h>
#include <openssl/ssl.h>
#include <stdlib.h>
#include <string.h>

enum { IDLE_SECONDS = 30 };

struct listener {
    struct listener_settings settings;
    struct callers *callers;
    struct evhttp *server;
};

static const char *method_name(enum evhttp_cmd_type method)
{
    static const char *const names[] = {"GET",     "POST",  "HEAD",    "PUT",  "DELETE",
                                        "OPTIONS", "TRACE", "CONNECT", "PATCH"};

    return names[__builtin_ctz(method)];
}

static struct exchange *read_arrival(struct evhttp_request *request)
{
    struct exchange *arrival = exchange_new(ROLE_ARRIVAL);
    struct evbuffer *input = evhttp_request_get_input_buffer(request);
    size_t length = evbuffer_get_length(input);
    char *body = arena_alloc(arrival->arena, length + 1);

    arrival->started = arrival->sent = clock_monotonic();
    arrival->method = method_name(evhttp_request_get_command(request));
    arrival->url = arena_strdup(arrival->arena, evhttp_request_get_uri(request));
    for (const struct evkeyval *header = evhttp_request_get_input_headers(request)->tqh_first; header;
         header = header->next.tqe_next)
        message_add_header(arrival->arena, &arrival->request, header->key, header->value);
    evbuffer_remove(input, body, length);
    arrival->request.body = (struct bytes){body, length};
    arrival->has_body = length > 0;
    arrival->was_sent = true;
    return arrival;
}

static void write_response(struct callers *callers, struct evhttp_request *request,
                           const struct exchange *arrival)
{
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);

    for (size_t i = 0; i < arrival->response.header_count; i++)
        evhttp_add_header(headers, arrival->response.headers[i].name, arrival->response.headers[i].value);
    evhttp_add_header(headers, "Connection", "close");
    evbuffer_add(evhttp_request_get_output_buffer(request), arrival->response.body.data,
                 arrival->response.body.length);
    callers_set_responding(callers, true);
    evhttp_send_reply(request, arrival->status, NULL, NULL);
    callers_set_responding(callers, false);
}

static evutil_socket_t socket_of(struct evhttp_request *request)
{
    return bufferevent_getfd(evhttp_connection_get_bufferevent(evhttp_request_get_connection(request)));
}

static void note_end(struct exchange *arrival)
{
    arrival->finished = clock_monotonic();
    arrival->finished_unix = clock_unix();
}

/* The reply then fails to leave, and evhttp frees the connection as it does for any that broke. */
static void drop(struct callers *callers, struct evhttp_request *request)
{
    callers_set_responding(callers, true);
    shutdown(socket_of(request), SHUT_RDWR);
    evhttp_send_reply(request, HTTP_INTERNAL, NULL, NULL);
    callers_set_responding(callers, false);
}

struct stall {
    struct callers *callers;
    struct evhttp_request *request;
    struct exchange *arrival;
    struct event *hang_up;
};

static void on_stall_closed(struct evhttp_connection *connection, void *argument)
{
    struct stall *stall = argument;

    evhttp_connection_set_closecb(connection, NULL, NULL);
    event_free(stall->hang_up);
    exchange_release(stall->arrival);
}

static void on_hang_up(evutil_socket_t unused, short events, void *argument)
{
    struct stall *stall = argument;

    (void)unused, (void)events;
    note_end(stall->arrival);
    stall->arrival->failure = "kontrak stalled on purpose, and the caller hung up";
    drop(stall->callers, stall->request);
}

/* evhttp does not read while a reply is due, so it would never notice the caller leave. */
static void stall(struct callers *callers, struct evhttp_request *request, struct exchange *arrival)
{
    struct stall *held = ARENA_NEW(arrival->arena, struct stall);

    arrival->failure = "kontrak stalled on purpose";
    *held = (struct stall){callers, request, arrival,
                           event_new(task_loop(), socket_of(request), EV_READ, on_hang_up, held)};
    event_add(must_have(held->hang_up), NULL);
    evhttp_connection_set_closecb(evhttp_request_get_connection(request), on_stall_closed, held);
}

static void show(const struct listener_settings *settings, struct exchange *arrival)
{
    if (settings->show)
        settings->show(arrival, settings->viewer);
}

static void on_request(struct evhttp_request *request, void *argument)
{
    const struct listener *listener = argument;
    const struct listener_settings *settings = &listener->settings;
    struct exchange *arrival = read_arrival(request);
    enum reply reply = settings->handler(arrival, settings->context);

    if (reply == REPLY_STALL) {
        stall(listener->callers, request, arrival);
        show(settings, arrival);
        return;
    }
    note_end(arrival);
    if (reply == REPLY_DROP) {
        arrival->failure = "kontrak dropped the connection on purpose";
        drop(listener->callers, request);
    } else {
        write_response(listener->callers, request, arrival);
    }
    show(settings, arrival);
    exchange_release(arrival);
}

static void release_tls(void *context)
{
    SSL_CTX_free(context);
}

static int load_tls(SSL_CTX **out, struct arena *arena, const struct listener_settings *settings,
                    struct error *err)
{
    SSL_CTX *context = *out = must_have(SSL_CTX_new(TLS_server_method()));

    arena_defer(arena, release_tls, context);
    /* Or OpenSSL would ask for a password at the terminal. */
    SSL_CTX_set_default_passwd_cb_userdata(context, (char[]){""});
    if (SSL_CTX_use_certificate_chain_file(context, settings->cert) != 1 ||
        SSL_CTX_use_PrivateKey_file(context, settings->key, SSL_FILETYPE_PEM) != 1 ||
        SSL_CTX_check_private_key(context) != 1)
        return error_set(err, "%s and %s must be a certificate and its key, in PEM and with no password",
                         settings->cert, settings->key);
    return 0;
}

static void release(void *server)
{
    evhttp_free(server);
}

static int bind_address(const char **url, struct arena *arena, const struct listener *listener,
                        struct error *err)
{
    const struct listener_settings *settings = &listener->settings;
    const char *address = settings->address;
    const char *colon = strrchr(address, ':');
    size_t host_length = colon ? (size_t)(colon - address) : 0;
    size_t bracket = host_length > 2 && *address == '[' ? 1 : 0;
    char *end = NULL, port[NI_MAXSERV];
    unsigned long wanted = colon ? strtoul(colon + 1, &end, 10) : 0;
    struct sockaddr_storage bound;
    socklen_t size = sizeof bound;

    if (host_length == 0 || end == colon + 1 || *end || wanted > UINT16_MAX)
        return error_set(err, "the address to listen on must be HOST:PORT, not \"%s\"", address);
    struct evhttp_bound_socket *socket = evhttp_bind_socket_with_handle(
        listener->server, arena_copy(arena, address + bracket, host_length - 2 * bracket), (uint16_t)wanted);

    if (!socket || getsockname(evhttp_bound_socket_get_fd(socket), (struct sockaddr *)&bound, &size) < 0 ||
        getnameinfo((struct sockaddr *)&bound, size, NULL, 0, port, sizeof port, NI_NUMERICSERV) != 0)
        return error_set(err, "cannot listen on %s: %s", address, strerror(errno));
    callers_guard(listener->callers, evhttp_bound_socket_get_listener(socket));
    *url = arena_printf(arena, "%s://%.*s:%s", settings->cert ? "https" : "http", (int)host_length, address,
                        port);
    return 0;
}

int listener_open(const char **url, struct arena *arena, const struct listener_settings *settings,
                  struct error *err)
{
    struct listener *listener = ARENA_NEW(arena, struct listener);
    SSL_CTX *tls = NULL;

    if (!descriptors_are_free(1))
        return error_set(err, "cannot listen: %s", descriptors_are_too_few);
    if (settings->cert && load_tls(&tls, arena, settings, err) < 0)
        return -1;
    struct evhttp *server = must_have(evhttp_new(task_loop()));

    *listener = (struct listener){*settings, callers_new(arena, tls, settings->trouble), server};
    arena_defer(arena, release, server);
    evhttp_set_allowed_methods(server, EVHTTP_REQ_GET | EVHTTP_REQ_POST | EVHTTP_REQ_HEAD | EVHTTP_REQ_PUT |
                                           EVHTTP_REQ_DELETE | EVHTTP_REQ_OPTIONS | EVHTTP_REQ_PATCH);
    evhttp_set_max_body_size(server, LISTENER_MAX_BODY_BYTES);
    evhttp_set_max_headers_size(server, LISTENER_MAX_HEADER_BYTES);
    evhttp_set_timeout(server, IDLE_SECONDS);
    evhttp_set_default_content_type(server, NULL);
    evhttp_set_gencb(server, on_request, listener);
    evhttp_set_bevcb(server, callers_admit, listener->callers);
    return bind_address(url, arena, listener, err);
}
