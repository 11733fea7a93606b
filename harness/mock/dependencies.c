#include "kontrak/mock/dependencies.h"

#include "kontrak/base/encoding.h"
#include "kontrak/base/kept.h"
#include "kontrak/mock/account.h"
#include "kontrak/mock/route.h"
#include "kontrak/mock/server.h"
#include "kontrak/model/dependency.h"
#include "kontrak/model/memory_budget.h"
#include "kontrak/model/response.h"
#include "proxy.h"
#include "stand_in.h"

#include <math.h>
#include <string.h>

enum { MAX_CALLS = 50000, MAX_NOTES = 20, LONGEST_NOTED_PATH = 2000, FAULTS_AT_ONCE = 8 };

/* One address, which dependencies may share. */
struct site {
    struct dependencies *dependencies;
    const struct mock_server *server;
    const char *upstream; /* for a call with no route; NULL unless there is just one */
};

/* A caller that takes kontrak for a proxy gives a whole URL. Its host counts for nothing. */
static const char *path_of(const struct exchange *arrival)
{
    const char *slashes = strstr(arrival->url, "://");

    if (*arrival->url == '/')
        return arrival->url;

    const char *path = slashes ? strchr(slashes + 3, '/') : NULL;

    return path ? path : "/";
}

static void respond_with_error(struct exchange *arrival, int status, const char *message)
{
    struct value *body = value_map(arrival->arena), *error = value_map(arrival->arena);

    value_set(arrival->arena, error, "message", value_string(arrival->arena, message));
    value_set(arrival->arena, body, "error", error);
    arrival_respond_json(arrival, status, body);
    if (status == 429)
        message_add_header(arrival->arena, &arrival->response, "Retry-After", "1");
}

static void forward(const struct dependencies *dependencies, struct exchange *arrival, const char *upstream,
                    const char *path)
{
    const char *failure = proxy_forward(arrival, dependencies->http, upstream, path);

    if (!failure)
        return;
    respond_with_error(arrival, 502, "kontrak got no response from upstream");
    if (dependencies->run->notes->count < MAX_NOTES)
        run_note(dependencies->run, "A call that was forwarded to upstream got no response: %s.", failure);
}

static void respond_plainly(const struct dependencies *dependencies, const struct stand_in *route,
                            struct exchange *arrival, const char *path)
{
    const char *upstream = value_text(value_get(route->dependency, "upstream"));

    if (upstream) {
        forward(dependencies, arrival, upstream, path);
    } else if (!stand_in_respond(route, dependencies->run, arrival, path)) {
        respond_with_error(arrival, 500, "kontrak could not make the route's response from this call");
        run_note(dependencies->run,
                 "A call to %s lacked something that the route's response uses, and got a 500.", route->name);
    }
}

static void apply(const struct dependencies *dependencies, struct dependency_call *call, size_t place,
                  const char *path)
{
    struct exchange *arrival = call->exchange;
    const struct stand_in *route = call->route;
    const char *digest = arrival->key ? sha256_hex(arrival->arena, bytes_of(arrival->key)) : NULL;
    const json_t *first = json_object_get(route->keys, digest);

    if (first && !value_get(route->dependency, "upstream")) {
        const struct dependency_call *original = dependencies->calls[json_integer_value(first)];

        arrival->status = original->applied_status;
        arrival->response = original->exchange->response;
    } else {
        respond_plainly(dependencies, route, arrival, path);
    }
    call->applied_status = arrival->status;
    call->is_applied = arrival->status / 100 == 2;
    /* Another with its key may have been forwarded meanwhile. */
    call->has_effect = call->is_applied && !json_object_get(route->keys, digest);
    if (call->has_effect && digest)
        json_object_set_new(route->keys, digest, json_integer((json_int_t)place));
}

static const char *describe(const struct dependency_call *call)
{
    const char *effect = "not applied", *end = "";

    if (call->is_applied)
        effect = call->has_effect ? "applied" : "known key, no new effect";
    if (call->is_held || call->response.kind == MOCK_DELAY)
        end = ", held";
    else if (call->response.kind == MOCK_LOST)
        end = ", response lost";
    else if (call->response.kind == MOCK_STALL)
        end = ", stalled";
    else if (call->response.kind == MOCK_DROP)
        end = ", dropped";
    return arena_printf(call->exchange->arena, "%s%s", effect, end);
}

/* NULL if there is no room for it. The call is then turned away, since its effect could not be counted. */
static struct dependency_call *record(const struct site *site, struct incoming *incoming,
                                      const struct stand_in *route, const char *path)
{
    struct dependencies *dependencies = site->dependencies;
    struct exchange *arrival = incoming_arrival(incoming);
    struct run *run = dependencies->run;

    arrival->url = arena_printf(arrival->arena, "%s%s", mock_server_url(site->server), path);
    if (dependencies->call_count == MAX_CALLS || !memory_budget_allows(arena_size(arrival->arena))) {
        dependencies->has_overflowed = true;
        respond_with_error(arrival, 503, "more calls came than kontrak keeps");
        incoming_respond(incoming);
        return NULL;
    }

    struct dependency_call *call = ARENA_NEW(arrival->arena, struct dependency_call);

    *call = (struct dependency_call){arrival, route, .incoming = incoming, .response = {.kind = MOCK_OK}};
    arrival->dependency = "no route";
    if (route) {
        const struct value *key = arrival_read(arrival, value_get(route->dependency, "key"));

        arrival->dependency = route->name;
        arrival->key = value_bytes(key).length > 0 ? value_text(key) : NULL;
        accounts_script(dependencies, call);
    }
    run_number(run, arrival);
    exchange_hold(arrival, dependencies->kept);
    ARENA_PUSH(dependencies->kept, dependencies->calls, dependencies->call_count, call);
    return call;
}

static void announce(const struct dependency_call *call)
{
    if (call->owner)
        task_wake_all(&call->owner->changed);
}

static void serve(const struct site *site, struct incoming *incoming, const struct stand_in *route,
                  const char *path)
{
    size_t place = site->dependencies->call_count;
    struct dependency_call *call = record(site, incoming, route, path);
    struct exchange *arrival = incoming_arrival(incoming);

    if (!call)
        return;
    if (call->response.kind == MOCK_STATUS)
        respond_with_error(arrival, call->response.status, "kontrak failed this call on purpose");
    else if (call->response.kind != MOCK_DROP)
        apply(site->dependencies, call, place, path);
    arrival->label = describe(call);
    call->is_ready = true;
    announce(call);
    if (call->is_held)
        incoming_hold(incoming, INFINITY);
    call->had_left = incoming_has_left(incoming);
    mock_response_send(incoming, call->response);
    call->incoming = NULL;
    announce(call);
}

/* /v1/charges/search goes before /v1/charges/{id}, wherever it is written. */
static size_t open_segments(const struct stand_in *route)
{
    size_t count = 0;

    for (const char *at = value_text(value_get(route->route, "path")); (at = strchr(at, '{')); at++)
        count++;
    return count;
}

static bool on_call(struct incoming *incoming, void *context)
{
    const struct site *site = context;
    const struct dependencies *dependencies = site->dependencies;
    const char *path = path_of(incoming_arrival(incoming));
    const struct stand_in *best = NULL;

    for (size_t i = 0; i < dependencies->route_count; i++) {
        const struct stand_in *route = &dependencies->routes[i];

        if (route->server == site->server && stand_in_matches(route, incoming_arrival(incoming), path) &&
            (!best || open_segments(route) < open_segments(best)))
            best = route;
    }
    if (best)
        serve(site, incoming, best, path);
    return best != NULL;
}

static bool on_call_with_no_route(struct incoming *incoming, void *context)
{
    const struct site *site = context;
    struct exchange *arrival = incoming_arrival(incoming);
    struct run *run = site->dependencies->run;
    const char *path = path_of(arrival);
    struct dependency_call *call = record(site, incoming, NULL, path);

    if (!call)
        return true;
    if (site->upstream)
        forward(site->dependencies, arrival, site->upstream, path);
    else
        respond_with_error(arrival, 404, "the contract's dependencies have no route for this call");
    if (!site->upstream && run->notes->count < MAX_NOTES && strcspn(path, "?") < LONGEST_NOTED_PATH)
        run_note(run, "The target called %s %.*s, for which its dependencies have no route; it got a 404.",
                 arrival->method, (int)strcspn(arrival->url, "?"), arrival->url);
    incoming_respond(incoming);
    call->incoming = NULL;
    return true;
}

/* Of two, either might get the other's credentials. */
static const char *only_upstream(const struct dependencies *dependencies, const struct mock_server *server)
{
    const char *only = NULL;

    for (size_t i = 0; i < dependencies->route_count; i++) {
        const char *upstream = value_text(value_get(dependencies->routes[i].dependency, "upstream"));

        if (!upstream || dependencies->routes[i].server != server)
            continue;
        if (only && strcmp(only, upstream) != 0)
            return NULL;
        only = upstream;
    }
    return only;
}

static int listen_for(struct stand_in *route, struct dependencies *dependencies, struct error *err)
{
    return mock_server_open_for_run(&route->server, dependencies->run, dependency_address(route->dependency),
                                    value_get(route->dependency, "listen"), err);
}

static void take_calls(struct dependencies *dependencies, const struct stand_in *route)
{
    for (const struct stand_in *earlier = dependencies->routes; earlier < route; earlier++)
        if (earlier->server == route->server)
            return;

    struct site *site = ARENA_NEW(dependencies->run->arena, struct site);

    *site = (struct site){dependencies, route->server, only_upstream(dependencies, route->server)};
    mock_server_add_role(route->server, on_call, site);
    mock_server_set_last_role(route->server, on_call_with_no_route, site);
}

static void release_kept(void *dependencies)
{
    arena_free(((struct dependencies *)dependencies)->kept);
}

int dependencies_open(struct run *run, struct error *err)
{
    const struct value *routes = dependency_routes(run->arena, run->contract);

    if (routes->count == 0)
        return 0;

    struct dependencies *dependencies = run->dependencies = ARENA_NEW(run->arena, struct dependencies);
    /* The contract's client certificate is for the target, and upstream gets the target's credentials. */
    struct http_settings onward = {.ca = value_text(value_at(run->contract, "tls.ca")),
                                   .timeout = run->limits.timeout};

    /* These come before the listeners, so that they outlive their handlers. */
    *dependencies = (struct dependencies){run, ARENA_ARRAY(run->arena, struct stand_in, routes->count),
                                          .kept = arena_new(), .faults = {.capacity = FAULTS_AT_ONCE},
                                          .http = http_client_new(run->arena, &onward)};
    arena_defer(run->arena, release_kept, dependencies);
    FOR_MEMBERS (route, routes)
        dependencies->routes[dependencies->route_count++] =
            (struct stand_in){route->key->text, dependency_of_route(run->contract, route->key->text),
                              route->value, .keys = json_kept(run->arena, json_object())};
    for (size_t i = 0; i < dependencies->route_count; i++)
        if (listen_for(&dependencies->routes[i], dependencies, err) < 0)
            return -1;
    for (size_t i = 0; i < dependencies->route_count; i++)
        take_calls(dependencies, &dependencies->routes[i]);
    return 0;
}

void dependencies_forget(struct dependencies *dependencies)
{
    for (size_t i = 0; i < dependencies->call_count; i++)
        if (dependencies->calls[i]->incoming)
            return;
    arena_free(dependencies->kept);
    dependencies->kept = arena_new();
    dependencies->calls = NULL;
    dependencies->accounts = NULL;
    dependencies->call_count = dependencies->account_count = 0;
    dependencies->has_overflowed = false;
    for (size_t i = 0; i < dependencies->route_count; i++)
        json_object_clear(dependencies->routes[i].keys);
}
