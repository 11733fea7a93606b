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

static enum reply on_arrival(struct exchange *arrival, void *context)
{
    const struct provider *provider = context;
    size_t prefix = strlen(provider->callback_path);
    bool is_callback = strncmp(arrival->url, provider->callback_path, prefix) == 0;
    const char *path = arrival->url + (is_callback ? prefix : 0);
    struct draws draws = {.arena = arrival->arena};
    const struct resource *resource;

    LIST_FOREACH (resource, &provider->resources, others)
        if (serve(provider, arrival, path, &resource->furthest->scope))
            return REPLY_RESPOND;
    if (serve(provider, arrival, path,
              &(struct scope){provider->run->variables, .resolve = draws_resolve, .context = &draws}))
        return REPLY_RESPOND;
    arrival->status = 404;
    /* Under the callback's path, a request with no body asks for a resource, unless a sender was sent there.
     */
    if (!is_callback || (!arrival->has_body && *path == '/' && !value_get(provider->run->contract, "sender")))
        return REPLY_RESPOND;
    return inbox_receive(provider->run->inbox, arrival, path);
}

int provider_open(struct run *run, struct error *err)
{
    const struct value *address = value_at(run->contract, "listen.address");
    const char *public_url = value_text(value_at(run->contract, "listen.public_url")), *url;

    run->inbox = inbox_new(run);
    if (run->shortage ||
        (!value_at(run->contract, "receiver.routes") && !template_mentions(run->contract, "callback_url")))
        return 0;
    struct provider *provider = run->provider = ARENA_NEW(run->arena, struct provider);

    provider->run = run;
    provider->callback_path = arena_printf(run->arena, "/%s", random_alphanumeric(run->arena, 24));
    if (listener_open(&url, run->arena,
                      &(struct listener_settings){address->text, on_arrival, provider, run_show, run,
                                                  value_text(value_at(run->contract, "listen.cert")),
                                                  value_text(value_at(run->contract, "listen.key")),
                                                  &run->listener_trouble},
                      err) < 0) {
        err->place = address->place;
        return -1;
    }
    url = public_url ? public_url : url;
    run->callback_url = arena_printf(run->arena, "%.*s%s", (int)strlen(url) - (url[strlen(url) - 1] == '/'),
                                     url, provider->callback_path);
    return 0;
}
