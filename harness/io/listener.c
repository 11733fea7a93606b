#include "kontrak/io/listener.h"

#include "callers.h"
#include "incoming.h"
#include "kontrak/io/descriptors.h"
#include "kontrak/io/task.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/http.h>
#include <netdb.h>
#include <openssl/ssl.h>
#include <stdlib.h>
#include <string.h>

enum { IDLE_SECONDS = 30 };

struct listener {
    struct listener_settings settings;
    struct callers *callers;
    struct evhttp *server;
    listener_handler *handler;
    void *context;
    struct task_group handlers;
};

struct handling {
    const struct listener *listener;
    struct incoming *call;
};

static void handle(void *argument)
{
    const struct handling *handling = argument;
    const struct listener *listener = handling->listener;
    struct exchange *arrival = incoming_arrival(handling->call);

    /* No sooner, so that a caller that closes only its own half still gets a response that is ready. */
    incoming_watch(handling->call);
    listener->handler(handling->call, listener->context);
    incoming_drop(handling->call);
    if (listener->settings.show)
        listener->settings.show(arrival, listener->settings.viewer);
    exchange_release(arrival);
}

static void on_request(struct evhttp_request *request, void *argument)
{
    struct listener *listener = argument;

    if (!callers_deliver(listener->callers,
                         evhttp_connection_get_bufferevent(evhttp_request_get_connection(request)),
                         evbuffer_get_length(evhttp_request_get_input_buffer(request)))) {
        evhttp_send_error(request, HTTP_ENTITYTOOLARGE, NULL);
        return;
    }
    struct incoming *call = incoming_new(request);
    struct handling *handling = ARENA_NEW(incoming_arrival(call)->arena, struct handling);

    *handling = (struct handling){listener, call};
    task_spawn(&listener->handlers, handle, handling);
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

/* Closing the connections ends every hold. */
static void release(void *argument)
{
    struct listener *listener = argument;

    evhttp_free(listener->server);
    callers_stop_guarding(listener->callers);
    task_group_wait(&listener->handlers, 0);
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
        return error_set(err, "cannot listen on %s: %s", address,
                         descriptors_ran_out(errno) ? descriptors_are_too_few : strerror(errno));
    callers_guard(listener->callers, evhttp_bound_socket_get_listener(socket));
    *url = arena_printf(arena, "%s://%.*s:%s", settings->cert ? "https" : "http", (int)host_length, address,
                        port);
    return 0;
}

int listener_open(const char **url, struct arena *arena, const struct listener_settings *settings,
                  listener_handler *handler, void *context, struct error *err)
{
    struct listener *listener = ARENA_NEW(arena, struct listener);
    SSL_CTX *tls = NULL;

    if (settings->cert && load_tls(&tls, arena, settings, err) < 0)
        return -1;
    struct evhttp *server = must_have(evhttp_new(task_loop()));

    *listener = (struct listener){
        *settings, callers_new(arena, tls, settings->trouble), server, handler, context, .handlers = {0}};
    arena_defer(arena, release, listener);
    evhttp_set_allowed_methods(server, EVHTTP_REQ_GET | EVHTTP_REQ_POST | EVHTTP_REQ_HEAD | EVHTTP_REQ_PUT |
                                           EVHTTP_REQ_DELETE | EVHTTP_REQ_OPTIONS | EVHTTP_REQ_PATCH);
    evhttp_set_max_headers_size(server, LISTENER_MAX_HEADER_BYTES);
    evhttp_set_timeout(server, IDLE_SECONDS);
    evhttp_set_default_content_type(server, NULL);
    evhttp_set_gencb(server, on_request, listener);
    evhttp_set_bevcb(server, callers_admit, listener->callers);
    return bind_address(url, arena, listener, err);
}
