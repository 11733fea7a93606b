#include "kontrak/traffic/provider.h"

#include "kontrak/base/random.h"
#include "kontrak/traffic/inbox.h"
#include "kontrak/traffic/route.h"

#include <string.h>
#include <sys/queue.h>

struct resource {
    const struct webhook *furthest;
    LIST_ENTRY(resource) others;
};

struct provider {
    const struct target *target;
    const char *callback_path;
    LIST_HEAD(, resource) resources;
};

static void forget(void *argument)
{
    struct resource *resource = argument;

    LIST_REMOVE(resource, others);
}

void provider_vouch(struct target *target, const struct webhook *webhook)
{
    struct resource *resource;

    if (!target->provider)
        return;
    LIST_FOREACH (resource, &target->provider->resources, others) {
        if (resource->furthest->intent == webhook->intent) {
            if (webhook->rank > resource->furthest->rank)
                resource->furthest = webhook;
            return;
        }
    }
    resource = ARENA_NEW(webhook->intent->arena, struct resource);
    resource->furthest = webhook;
    LIST_INSERT_HEAD(&target->provider->resources, resource, others);
    arena_defer(webhook->intent->arena, forget, resource);
}

static bool serve(const struct provider *provider, struct exchange *arrival, const char *path,
                  const struct scope *scope)
{
    FOR_ITEMS (route, value_at(provider->target->contract, "receiver.routes"))
        if (route_matches(route, arrival, path, scope) && route_answer(route, arrival, scope))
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
            return REPLY_ANSWER;
    if (serve(provider, arrival, path,
              &(struct scope){provider->target->variables, NULL, draws_resolve, &draws}))
        return REPLY_ANSWER;
    arrival->status = 404;
    /* Under the callback's path, a request with no body asks for a resource, unless a sender was sent there.
     */
    if (!is_callback ||
        (!arrival->has_body && *path == '/' && !value_get(provider->target->contract, "sender")))
        return REPLY_ANSWER;
    return inbox_receive(provider->target->inbox, arrival, path);
}

int provider_open(struct target *target, struct error *err)
{
    const struct value *address = value_at(target->contract, "listen.address");
    const char *public_url = value_text(value_at(target->contract, "listen.public_url")), *url;

    if (!value_at(target->contract, "receiver.routes") &&
        !template_mentions(target->contract, "callback_url"))
        return 0;
    struct provider *provider = target->provider = ARENA_NEW(target->arena, struct provider);

    provider->target = target;
    provider->callback_path = arena_printf(target->arena, "/%s", random_alphanumeric(target->arena, 24));
    if (listener_open(&url, target->arena,
                      &(struct listener_settings){address->text, on_arrival, provider, target_show, target,
                                                  value_text(value_at(target->contract, "listen.cert")),
                                                  value_text(value_at(target->contract, "listen.key")),
                                                  &target->listener_trouble},
                      err) < 0) {
        err->place = address->place;
        return -1;
    }
    url = public_url ? public_url : url;
    target->callback_url =
        arena_printf(target->arena, "%.*s%s", (int)strlen(url) - (url[strlen(url) - 1] == '/'), url,
                     provider->callback_path);
    return 0;
}
