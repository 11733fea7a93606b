#include "incoming.h"

#include "kontrak/base/clock.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/keyvalq_struct.h>
#include <poll.h>

struct incoming {
    struct exchange *arrival;       /* whose arena holds this */
    struct evhttp_request *request; /* NULL once the call is over */
    struct event *watch; /* evhttp does not read while a response is due, so it would miss a hang-up */
    struct waiters holder;
    bool is_released, has_hung_up;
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

static evutil_socket_t socket_of(struct evhttp_request *request)
{
    return bufferevent_getfd(evhttp_connection_get_bufferevent(evhttp_request_get_connection(request)));
}

/* The first end stands. `failure` is NULL for a whole response. */
static void note_end(struct exchange *arrival, const char *failure)
{
    if (arrival->finished > 0)
        return;
    arrival->finished = clock_monotonic();
    arrival->finished_unix = clock_unix();
    arrival->failure = failure;
}

static void note_hang_up(struct incoming *call)
{
    call->has_hung_up = true;
    note_end(call->arrival, "kontrak stalled on purpose, and the caller hung up");
    task_wake_all(&call->holder);
}

static void on_readable(evutil_socket_t socket, short events, void *argument)
{
    struct incoming *call = argument;
    char unwanted[4096];
    ssize_t length = recv(socket, unwanted, sizeof unwanted, 0);

    (void)events;
    if (length > 0 || (length < 0 && (errno == EAGAIN || errno == EINTR)))
        return;
    event_del(call->watch);
    note_hang_up(call);
}

static struct evhttp_request *let_go(struct incoming *call, struct evhttp_connection *connection)
{
    struct evhttp_request *request = call->request;

    evhttp_connection_set_closecb(connection, NULL, NULL);
    event_free(call->watch);
    call->request = NULL;
    task_wake_all(&call->holder);
    return request;
}

/* The listener is closing, or the connection broke. In that case evhttp leaves the request to its user. */
static void on_closed(struct evhttp_connection *connection, void *argument)
{
    struct incoming *call = argument;
    struct evhttp_request *request = let_go(call, connection);

    if (evhttp_request_get_connection(request)) {
        note_end(call->arrival, "kontrak stalled on purpose");
        return;
    }
    evhttp_request_free(request);
    note_hang_up(call);
}

struct incoming *incoming_new(struct evhttp_request *request)
{
    struct exchange *arrival = read_arrival(request);
    struct incoming *call = ARENA_NEW(arrival->arena, struct incoming);

    call->arrival = arrival;
    call->request = request;
    call->watch =
        must_have(event_new(task_loop(), socket_of(request), EV_READ | EV_PERSIST, on_readable, call));
    evhttp_connection_set_closecb(evhttp_request_get_connection(request), on_closed, call);
    return call;
}

void incoming_watch(struct incoming *call)
{
    if (call->request)
        event_add(call->watch, NULL);
}

struct exchange *incoming_arrival(const struct incoming *call)
{
    return call->arrival;
}

enum hold_end incoming_hold(struct incoming *call, double seconds)
{
    if (call->request && !call->has_hung_up && !call->is_released) {
        call->arrival->failure = "kontrak stalled on purpose";
        task_wait(&call->holder, seconds);
    }
    bool was_released = call->is_released;

    call->is_released = false;
    if (call->has_hung_up)
        return HOLD_HUNG_UP;
    if (!call->request || task_is_interrupted())
        return HOLD_CUT_SHORT;
    return was_released ? HOLD_RELEASED : HOLD_ELAPSED;
}

bool incoming_has_left(const struct incoming *call)
{
    return !call->request || call->has_hung_up ||
           poll(&(struct pollfd){socket_of(call->request), POLLRDHUP, 0}, 1, 0) > 0;
}

void incoming_release(struct incoming *call)
{
    call->is_released = true;
    task_wake_all(&call->holder);
}

void incoming_drop(struct incoming *call)
{
    if (call->request) {
        struct evhttp_connection *connection = evhttp_request_get_connection(call->request);

        note_end(call->arrival, "kontrak dropped the connection on purpose");
        shutdown(socket_of(let_go(call, connection)), SHUT_RDWR);
        evhttp_connection_free(connection);
    }
    if (call->arrival->failure)
        call->arrival->status = 0;
}

static void add_headers(const struct incoming *call)
{
    struct evkeyvalq *headers = evhttp_request_get_output_headers(call->request);
    const struct message *response = &call->arrival->response;

    for (size_t i = 0; i < response->header_count; i++)
        evhttp_add_header(headers, response->headers[i].name, response->headers[i].value);
    evhttp_add_header(headers, "Connection", "close");
}

bool incoming_respond(struct incoming *call)
{
    struct exchange *arrival = call->arrival;

    if (!call->request || call->has_hung_up) {
        incoming_drop(call);
        return false;
    }
    note_end(arrival, NULL);
    add_headers(call);

    struct evhttp_request *request = let_go(call, evhttp_request_get_connection(call->request));

    evbuffer_add(evhttp_request_get_output_buffer(request), arrival->response.body.data,
                 arrival->response.body.length);
    evhttp_send_reply(request, arrival->status, NULL, NULL);
    return true;
}

enum hold_end incoming_stall_in_body(struct incoming *call, size_t length, double seconds)
{
    struct exchange *arrival = call->arrival;

    if (call->request && !call->has_hung_up) {
        struct evbuffer *part = must_have(evbuffer_new());

        message_set_header(arrival->arena, &arrival->response, "Content-Length",
                           arena_printf(arrival->arena, "%zu", arrival->response.body.length));
        if (length < arrival->response.body.length)
            arrival->response.body =
                (struct bytes){arena_copy(arrival->arena, arrival->response.body.data, length), length};
        add_headers(call);
        evbuffer_add(part, arrival->response.body.data, arrival->response.body.length);
        evhttp_send_reply_start(call->request, arrival->status, NULL);
        evhttp_send_reply_chunk(call->request, part);
        evbuffer_free(part);
    }
    arrival->status = 0;

    enum hold_end end = incoming_hold(call, seconds);

    incoming_drop(call);
    return end;
}
