#include "kontrak/mock/server.h"

#include "kontrak/io/lag.h"

#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

struct added_role {
    mock_role *take;
    void *context;
};

struct mock_server {
    struct arena *arena;
    struct listener_settings settings;
    const char *url;
    struct added_role *roles;
    size_t role_count;
    struct added_role last_role;
    LIST_ENTRY(mock_server) others;
};

static LIST_HEAD(, mock_server) open_servers;

static void on_call(struct incoming *call, void *context)
{
    const struct mock_server *server = context;

    /* The caller had to wake up too, and waited for a core as kontrak does. */
    incoming_arrival(call)->delay = 2 * lag_recent();
    for (size_t i = 0; i < server->role_count; i++)
        if (server->roles[i].take(call, server->roles[i].context))
            return;
    if (server->last_role.take && server->last_role.take(call, server->last_role.context))
        return;
    incoming_arrival(call)->status = 404;
    incoming_respond(call);
}

static struct mock_server *server_at(const struct arena *arena, const char *address)
{
    const char *colon = strrchr(address, ':');
    struct mock_server *server;

    if (!colon || strtoul(colon + 1, NULL, 10) == 0)
        return NULL;
    LIST_FOREACH (server, &open_servers, others)
        if (server->arena == arena && strcmp(strstr(server->url, "//") + 2, address) == 0)
            return server;
    return NULL;
}

static bool is_same_file(const char *a, const char *b)
{
    return a == b || (a && b && strcmp(a, b) == 0);
}

static void forget(void *argument)
{
    struct mock_server *server = argument;

    LIST_REMOVE(server, others);
}

int mock_server_open(struct mock_server **out, struct arena *arena, const struct listener_settings *settings,
                     struct error *err)
{
    struct mock_server *server = server_at(arena, settings->address);

    if (server && !is_same_file(server->settings.cert, settings->cert))
        return error_set(err, "all that listen on %s must have the same certificate, or none",
                         settings->address);
    if (!server) {
        server = ARENA_NEW(arena, struct mock_server);
        *server = (struct mock_server){.arena = arena, .settings = *settings};
        if (listener_open(&server->url, arena, settings, on_call, server, err) < 0)
            return -1;
        lag_watch(arena);
        LIST_INSERT_HEAD(&open_servers, server, others);
        arena_defer(arena, forget, server);
    }
    *out = server;
    return 0;
}

int mock_server_open_for_run(struct mock_server **out, struct run *run, const struct value *address,
                             const struct value *listen, struct error *err)
{
    struct listener_settings settings = {.address = address->text,
                                         .show = run_show,
                                         .viewer = run,
                                         .cert = value_text(value_get(listen, "cert")),
                                         .key = value_text(value_get(listen, "key")),
                                         .trouble = &run->listener_trouble};

    if (mock_server_open(out, run->arena, &settings, err) == 0)
        return 0;
    err->place = address->place;
    return -1;
}

void mock_server_add_role(struct mock_server *server, mock_role *role, void *context)
{
    ARENA_PUSH(server->arena, server->roles, server->role_count, ((struct added_role){role, context}));
}

void mock_server_set_last_role(struct mock_server *server, mock_role *role, void *context)
{
    server->last_role = (struct added_role){role, context};
}

const char *mock_server_url(const struct mock_server *server)
{
    return server->url;
}
