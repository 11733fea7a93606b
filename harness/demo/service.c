/* One call to a service that the demo depends on, with its retries. */
#include "checkout.h"

#include "kontrak/base/random.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/event.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <unistd.h>

enum { ATTEMPTS = 2, ENDLESS_ATTEMPTS = 100, PAUSE_MS = 50, LONGEST_PAUSE_MS = 5000 };
enum { TIMEOUT_SECONDS = 1, UNTIMED_SECONDS = 60 };

struct service_call {
    struct arena *arena;
    struct demo *demo;
    const char *path, *key;
    struct bytes body;
    service_done *done;
    void *context;

    unsigned attempts;
    bool is_over, has_worked;
    struct poster poster;
};

void demo_service_cancel(struct service_call *call)
{
    if (!call)
        return;
    demo_poster_close(&call->poster);
    arena_free(call->arena);
}

static void on_response(struct evhttp_request *request, void *context)
{
    struct service_call *call = context;
    const bool *faults = call->demo->faults;
    int status = request ? evhttp_request_get_response_code(request) : 0;
    const char *asked =
        status ? evhttp_find_header(evhttp_request_get_input_headers(request), "Retry-After") : NULL;
    long pause = PAUSE_MS;

    /* The loop's clock stood still during other callbacks, and the wait would end that much too soon. */
    event_base_update_cache_time(call->demo->loop);
    if (asked && !faults[FAULT_CALL_RETURNS_EARLY])
        pause = 1000L * (int)strtol(asked, NULL, 10);
    call->has_worked = status / 100 == 2;
    call->is_over = call->has_worked || pause > LONGEST_PAUSE_MS || pause < 0 ||
                    call->attempts == (faults[FAULT_CALLS_NEVER_END] ? ENDLESS_ATTEMPTS : ATTEMPTS) ||
                    faults[FAULT_FAILED_CALL_IGNORED];
    demo_poster_resume_in(&call->poster, call->is_over ? 0 : pause);
}

static void post(struct service_call *call)
{
    const struct demo *demo = call->demo;
    struct evhttp_request *request = must_have(evhttp_request_new(on_response, call));
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
    int timeout = demo->faults[FAULT_CALL_UNTIMED] ? UNTIMED_SECONDS : TIMEOUT_SECONDS;

    if (call->key)
        evhttp_add_header(headers, "Idempotency-Key",
                          demo->faults[FAULT_KEY_PER_CALL] ? random_uuid(call->arena) : call->key);
    evbuffer_add(evhttp_request_get_output_buffer(request), call->body.data, call->body.length);
    call->attempts++;
    if (!demo_post(&call->poster, request, demo->services_port, call->path, timeout))
        on_response(NULL, call);
}

static void resume(evutil_socket_t unused, short events, void *context)
{
    struct service_call *call = context, ended = *call;

    (void)unused, (void)events;
    if (!call->is_over) {
        post(call);
        return;
    }
    demo_service_cancel(call);
    ended.done(ended.context, ended.has_worked);
}

struct service_call *demo_service_call(struct demo *demo, const char *path, const char *key,
                                       const json_t *body, service_done *done, void *context)
{
    struct arena *arena = arena_new();
    struct service_call *call = ARENA_NEW(arena, struct service_call);

    *call = (struct service_call){.arena = arena,
                                  .demo = demo,
                                  .path = path,
                                  .key = key ? arena_strdup(arena, key) : NULL,
                                  .body = demo_encode(arena, body, 0),
                                  .done = done,
                                  .context = context};
    call->poster.timer = must_have(evtimer_new(demo->loop, resume, call));
    demo_poster_resume_in(&call->poster, 0);
    return call;
}

static void close_socket(void *socket)
{
    close(*(int *)socket);
}

/* A socket that is bound and does not listen refuses calls, and lets kontrak bind the port too. */
int demo_services_reserve(struct demo *demo, struct error *err)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    int *holder = ARENA_NEW(demo->arena, int), on = 1;

    *holder = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (*holder >= 0)
        arena_defer(demo->arena, close_socket, holder);
    if (*holder < 0 || setsockopt(*holder, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) < 0 ||
        bind(*holder, (struct sockaddr *)&address, size) < 0 ||
        getsockname(*holder, (struct sockaddr *)&address, &size) < 0)
        return error_set(err, "the demo cannot reserve a port for its dependencies: %s", strerror(errno));
    demo->services_port = ntohs(address.sin_port);
    return 0;
}
