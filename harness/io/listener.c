#include "kontrak/io/listener.h"

#include "kontrak/base/clock.h"
#include "kontrak/io/task.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/http.h>
#include <event2/keyvalq_struct.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>

enum { IDLE_SECONDS = 30 };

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

static void write_answer(struct evhttp_request *request, const struct exchange *arrival)
{
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);

    for (size_t i = 0; i < arrival->response.header_count; i++)
        evhttp_add_header(headers, arrival->response.headers[i].name, arrival->response.headers[i].value);
    evhttp_add_header(headers, "Connection", "close");
    evbuffer_add(evhttp_request_get_output_buffer(request), arrival->response.body.data,
                 arrival->response.body.length);
    evhttp_send_reply(request, arrival->status, NULL, NULL);
}

static void on_request(struct evhttp_request *request, void *argument)
{
    const struct listener_settings *settings = argument;
    struct exchange *arrival = read_arrival(request);

    settings->handler(arrival, settings->context);
    arrival->finished = clock_monotonic();
    arrival->finished_unix = clock_unix();
    write_answer(request, arrival);
    exchange_release(arrival);
}

static void release(void *server)
{
    evhttp_free(server);
}

static int bind_address(const char **url, struct arena *arena, struct evhttp *server, const char *address,
                        struct error *err)
{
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
        server, arena_copy(arena, address + bracket, host_length - 2 * bracket), (uint16_t)wanted);

    if (!socket || getsockname(evhttp_bound_socket_get_fd(socket), (struct sockaddr *)&bound, &size) < 0 ||
        getnameinfo((struct sockaddr *)&bound, size, NULL, 0, port, sizeof port, NI_NUMERICSERV) != 0)
        return error_set(err, "cannot listen on %s: %s", address, strerror(errno));
    *url = arena_printf(arena, "http://%.*s:%s", (int)host_length, address, port);
    return 0;
}

int listener_open(const char **url, struct arena *arena, const struct listener_settings *settings,
                  struct error *err)
{
    struct listener_settings *kept = ARENA_NEW(arena, struct listener_settings);
    struct evhttp *server = must_have(evhttp_new(task_loop()));

    *kept = *settings;
    arena_defer(arena, release, server);
    evhttp_set_allowed_methods(server, EVHTTP_REQ_GET | EVHTTP_REQ_POST | EVHTTP_REQ_HEAD | EVHTTP_REQ_PUT |
                                           EVHTTP_REQ_DELETE | EVHTTP_REQ_OPTIONS | EVHTTP_REQ_PATCH);
    evhttp_set_max_body_size(server, LISTENER_MAX_BODY_BYTES);
    evhttp_set_max_headers_size(server, LISTENER_MAX_HEADER_BYTES);
    evhttp_set_timeout(server, IDLE_SECONDS);
    evhttp_set_default_content_type(server, NULL);
    evhttp_set_gencb(server, on_request, kept);
    return bind_address(url, arena, server, settings->address, err);
}
