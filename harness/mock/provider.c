#include "kontrak/mock/provider.h"

#include "kontrak/base/random.h"
#include "kontrak/mock/inbox.h"
#include "kontrak/mock/route.h"

#include <string.h>
#include <sys/queue.h>

struct resource {
    const struct webhook *furthest;
    LIST_ENTRY(resource) others;
};

struct provider {
    const struct run *run;
    const char *callback_path;
    LIST_HEAD(, resource) resources;
};

static void forget(void *argument)
{
    struct resource *resource = argument;

    LIST_REMOVE(resource, others);
}

void provider_vouch(struct run *run, const struct webhook *webhook)
{
    struct resource *resource;

    if (!run->provider)
        return;
    LIST_FOREACH (resource, &run->provider->resources, others) {
        if (resource->furthest->intent == webhook->intent) {
            if (webhook->rank > resource->furthest->rank)
                resource->furthest = webhook;
            return;
        }
    }
    resource = ARENA_NEW(webhook->intent->arena, struct resource);
    resource->furthest = webhook;
    LIST_INSERT_HEAD(&run->provider->resources, resource, others);
    arena_defer(webhook->intent->arena, forget, resource);
}

static bool serve(const struct provider *provider, struct exchange *arrival, const char *path,
                  const struct scope *scope)
{
    FOR_ITEMS (route, value_at(provider->run->contract, "receiver.routes"))
        if (route_matches(route, arrival, path, scope) && route_respond(route, arrival, scope))
            return true;
    return false;
}

static bool serve_any(const struct provider *provider, struct exchange *arrival, const char *path)
{
    struct draws draws = {.arena = arrival->arena};
    const struct resource *resource;

    LIST_FOREACH (resource, &provider->resources, others)
        if (serve(provider, arrival, path, &resource->furthest->scope))
            return true;
    return serve(provider, arrival, path,
                 &(struct scope){provider->run->variables, .resolve = draws_resolve, .context = &draws});
}

static bool on_call(struct incoming *call, void *context)
{
    const struct provider *provider = context;
    struct exchange *arrival = incoming_arrival(call);
    const char *path = route_below(arrival->url, provider->callback_path);

    if (!serve_any(provider, arrival, path ? path : arrival->url))
        return false;
    incoming_respond(call);
    return true;
}

int provider_open(struct run *run, struct error *err)
{
    const struct value *listen = value_get(run->contract, "listen");
    const char *public_url = value_text(value_get(listen, "public_url"));
    const char *fixed_path = value_text(value_at(run->contract, "sender.path"));

    run->inbox = inbox_new(run);
    if (!fixed_path && !value_at(run->contract, "receiver.routes") &&
        !template_mentions(run->contract, "callback_url"))
        return 0;
    struct provider *provider = run->provider = ARENA_NEW(run->arena, struct provider);

    provider->run = run;
    provider->callback_path = fixed_path;
    if (!fixed_path)
        provider->callback_path = arena_printf(run->arena, "/%s", random_alphanumeric(run->arena, 24));

    struct mock_server *server;

    if (mock_server_open_for_run(&server, run, value_get(listen, "address"), listen, err) < 0)
        return -1;
    mock_server_add_role(server, on_call, provider);
    inbox_serve(run->inbox, server, provider->callback_path);

    const char *url = public_url ? public_url : mock_server_url(server);
    int length = (int)strlen(url);

    if (url[length - 1] == '/')
        length--;
    run->callback_url = arena_printf(run->arena, "%.*s%s", length, url, provider->callback_path);
    return 0;
}
