/* The listener, and the life of the demo's state. */
#include "kontrak/demo/demo.h"

#include "checkout.h"

#include "kontrak/base/embedded.h"
#include "kontrak/base/kept.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/listener.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <string.h>

enum { BACKLOG = 1024, MAX_BODY = 64 * 1024, MAX_HEADERS = 16 * 1024 };

static struct demo *demo_new(struct event_base *loop)
{
    struct arena *arena = arena_new();
    struct demo *demo = ARENA_NEW(arena, struct demo);
    json_t **tables[] = {&demo->keys,      &demo->tokens,           &demo->payments,       &demo->payouts,
                         &demo->bookings,  &demo->ledger,           &demo->seen_events,    &demo->orders,
                         &demo->checkouts, &demo->planned_failures, &demo->moving_payments};

    demo->arena = arena;
    demo->loop = loop;
    demo->log = must_have(evbuffer_new());
    demo->payment_timer = must_have(evtimer_new(loop, demo_move_payments, demo));
    TAILQ_INIT(&demo->held);
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        *tables[i] = json_kept(arena, json_object());
    return demo;
}

static int serve(struct demo *demo, struct error *err)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    struct evconnlistener *listener =
        evconnlistener_new_bind(demo->loop, NULL, NULL, LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC,
                                BACKLOG, (struct sockaddr *)&address, (int)size);

    if (!listener)
        return error_set(err, "the demo cannot listen on 127.0.0.1: %s", strerror(errno));
    demo->http = must_have(evhttp_new(demo->loop));
    must_have(evhttp_bind_listener(demo->http, listener));
    evhttp_set_allowed_methods(demo->http, EVHTTP_REQ_GET | EVHTTP_REQ_POST | EVHTTP_REQ_PUT |
                                               EVHTTP_REQ_PATCH | EVHTTP_REQ_DELETE);
    evhttp_set_max_body_size(demo->http, MAX_BODY);
    evhttp_set_max_headers_size(demo->http, MAX_HEADERS);
    evhttp_set_default_content_type(demo->http, "application/json");
    evhttp_set_gencb(demo->http, demo_route, demo);

    int fd = evconnlistener_get_fd(listener), on = 1;

    /* Accepted sockets inherit the option. */
    if (setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) < 0 ||
        getsockname(fd, (struct sockaddr *)&address, &size) < 0)
        return error_set(err, "the demo cannot set up its socket: %s", strerror(errno));
    demo->port = ntohs(address.sin_port);
    return 0;
}

int demo_start(struct demo **out, struct event_base *loop, const char *const *faults, size_t fault_count,
               struct error *err)
{
    struct demo *demo = demo_new(loop);

    if (demo_faults_turn_on(demo->faults, demo->arena, faults, fault_count, err) < 0 ||
        demo_hold_start(demo, err) < 0 || serve(demo, err) < 0 || demo_services_reserve(demo, err) < 0) {
        demo_stop(demo);
        return -1;
    }
    signal(SIGPIPE, SIG_IGN);
    *out = demo;
    return 0;
}

void demo_stop(struct demo *demo)
{
    demo_hold_stop(demo);
    demo_checkouts_stop(demo);
    if (demo->http)
        evhttp_free(demo->http);
    demo_sender_stop(demo);
    event_free(demo->payment_timer);
    evbuffer_free(demo->log);
    arena_free(demo->arena);
}

static const char *replace_all(struct arena *arena, const char *text, const char *old, const char *new)
{
    struct buffer out = buffer_new(arena);

    for (const char *at; (at = strstr(text, old)); text = at + strlen(old))
        buffer_printf(&out, "%.*s%s", (int)(at - text), text, new);
    buffer_add_string(&out, text);
    return out.data;
}

/* The words that start the client, as YAML. Its faults go with it. */
static const char *client_words(struct arena *arena, const struct demo *demo, const char *program)
{
    struct buffer words = buffer_new(arena);

    buffer_printf(&words, "['%s', demo,",
                  replace_all(arena, replace_all(arena, program, "'", "''"), "${", "$${"));
    for (enum fault fault = 0; fault < FAULT_COUNT; fault++)
        if (demo->faults[fault] && strncmp(demo_faults[fault].check, "client.", strlen("client.")) == 0)
            buffer_printf(&words, " --fault, %s,", demo_faults[fault].name);
    return words.data;
}

static const char *embedded_contract(struct arena *arena, const struct demo *demo, const char *path)
{
    return replace_all(arena, embedded_find(path)->text, "${env.DEMO_URL}",
                       arena_printf(arena, "http://127.0.0.1:%u", demo->port));
}

const char *demo_contract(struct arena *arena, const struct demo *demo, const char *program)
{
    const char *text = embedded_contract(arena, demo, "harness/demo/contract.yaml");

    if (demo->faults[FAULT_LOOSE_SCHEMA])
        text = replace_all(arena, text, "status: {type: string, enum:", "status: {type: string, examples:");
    text = replace_all(arena, text, "${env.DEMO_SERVICES}",
                       arena_printf(arena, "127.0.0.1:%u", demo->services_port));
    return replace_all(arena, text, "[kontrak, demo,", client_words(arena, demo, program));
}

const char *demo_bookings_contract(struct arena *arena, const struct demo *demo)
{
    return embedded_contract(arena, demo, "harness/demo/bookings.yaml");
}
