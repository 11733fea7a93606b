/* One request, from its bytes to its response. */
#include "parts.h"

#include "kontrak/base/random.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <poll.h>
#include <stdlib.h>

enum { ID_LENGTH = 20, TRACE_ID_LENGTH = 32 };

struct call *demo_call_new(struct demo *demo, struct evhttp_request *request)
{
    struct arena *arena = arena_new();
    struct call *call = ARENA_NEW(arena, struct call);
    struct evbuffer *input = evhttp_request_get_input_buffer(request);
    const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));
    size_t length = evbuffer_get_length(input);

    *call = (struct call){
        .arena = arena,
        .demo = demo,
        .request = request,
        .path = path ? path : "",
        .body = {length ? (const char *)evbuffer_pullup(input, -1) : "", length},
    };
    call->request_id = faulty(call, FAULT_ONE_REQUEST_ID) ? "req_1" : demo_new_id(call, "req");
    return call;
}

const char *demo_header(const struct call *call, const char *name)
{
    return evhttp_find_header(evhttp_request_get_input_headers(call->request), name);
}

void demo_add_header(const struct call *call, const char *name, const char *value)
{
    evhttp_add_header(evhttp_request_get_output_headers(call->request), name, value);
}

const char *demo_new_id(const struct call *call, const char *prefix)
{
    return arena_printf(call->arena, "%s_%s", prefix, random_alphanumeric(call->arena, ID_LENGTH));
}

bool demo_parse_body(struct call *call)
{
    if (!call->json)
        call->json = json_loadb(call->body.data, call->body.length, JSON_REJECT_DUPLICATES, NULL);
    return json_is_object(call->json);
}

struct bytes demo_encode(struct arena *arena, const json_t *json, size_t flags)
{
    char *text = must_have(json_dumps(json, JSON_COMPACT | flags));

    arena_defer(arena, free, text);
    return bytes_of(text);
}

/* evhttp stops reading while it waits for a response, so only the socket knows. */
bool demo_caller_left(const struct call *call)
{
    struct evhttp_connection *connection = evhttp_request_get_connection(call->request);

    if (!connection)
        return true;

    struct pollfd peer = {bufferevent_getfd(evhttp_connection_get_bufferevent(connection)), POLLRDHUP, 0};

    return poll(&peer, 1, 0) > 0;
}

static void add_ids(const struct call *call, int status)
{
    bool refused = status >= 400, is_read = evhttp_request_get_command(call->request) == EVHTTP_REQ_GET;

    if (!(faulty(call, FAULT_NO_REQUEST_ID) && is_read && !refused))
        demo_add_header(call, "X-Request-Id", call->request_id);
    if (!(faulty(call, FAULT_NO_TRACE_ID) && refused))
        demo_add_header(call, "X-Trace-Id", random_from(call->arena, "0123456789abcdef", TRACE_ID_LENGTH));
}

void demo_finish(struct call *call, struct response response)
{
    if (response.status == 0)
        return;
    add_ids(call, response.status);
    demo_log_response(call, response.status);
    if (response.location)
        demo_add_header(call, "Location", response.location);
    if (response.body) {
        struct bytes text = demo_encode(call->arena, response.body, 0);

        evbuffer_add(evhttp_request_get_output_buffer(call->request), text.data, text.length);
    }
    /* This frees the request even if its connection is gone. */
    evhttp_send_reply(call->request, response.status, NULL, NULL);
    json_decref(response.body);
    json_decref(call->json);
    arena_free(call->arena);
}
