#include "proxy.h"

#include "kontrak/io/url.h"

#include <string.h>

/* They are about one connection, and not about the message. */
static bool is_passed_on(const char *name)
{
    static const char *const kept_back[] = {"Host",
                                            "Connection",
                                            "Keep-Alive",
                                            "TE",
                                            "Trailer",
                                            "Transfer-Encoding",
                                            "Upgrade",
                                            "Content-Length",
                                            "Expect",
                                            "Proxy-Connection",
                                            "Proxy-Authorization",
                                            "Accept-Encoding"};

    for (size_t i = 0; i < COUNT_OF(kept_back); i++)
        if (strcasecmp(name, kept_back[i]) == 0)
            return false;
    return true;
}

static void copy_message(struct arena *arena, struct message *into, const struct message *from)
{
    for (size_t i = 0; i < from->header_count; i++)
        if (is_passed_on(from->headers[i].name))
            message_add_header(arena, into, arena_strdup(arena, from->headers[i].name),
                               arena_strdup(arena, from->headers[i].value));
    into->body = (struct bytes){arena_copy(arena, from->body.data, from->body.length), from->body.length};
}

const char *proxy_forward(struct exchange *arrival, struct http_client *http, const char *upstream,
                          const char *path)
{
    struct exchange *onward = exchange_new(ROLE_SEND);
    size_t length = strlen(upstream);
    const char *failure = NULL;
    struct origin origin;

    while (upstream[length - 1] == '/')
        length--;
    onward->method = arrival->method;
    onward->url = arena_printf(onward->arena, "%.*s%s", (int)length, upstream, path);
    onward->is_loopback = url_origin(&origin, onward->arena, upstream) && origin.is_loopback;
    onward->has_body = arrival->has_body;
    copy_message(onward->arena, &onward->request, &arrival->request);
    /* A kept-alive connection that had closed would lose the call, by no fault of the target's. */
    onward->needs_own_connection = true;
    http_send(http, onward);
    if (onward->status) {
        arrival->status = onward->status;
        copy_message(arrival->arena, &arrival->response, &onward->response);
        /* The body has been decoded. */
        message_set_header(arrival->arena, &arrival->response, "Content-Encoding", NULL);
    } else {
        failure = arena_strdup(arrival->arena, onward->failure);
    }
    exchange_release(onward);
    return failure;
}
