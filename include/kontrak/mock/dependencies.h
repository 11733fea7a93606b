/* kontrak where the services that the target calls would be: the contract's `dependencies`. */
#pragma once

#include "kontrak/client/run.h"
#include "kontrak/mock/responses.h"

/* One route of a dependency. */
struct stand_in {
    const char *name; /* DEPENDENCY.ROUTE */
    const struct value *dependency, *route;
    struct mock_server *server;
    bool is_anonymous; /* its calls hold nothing by which to tell their intent */
    bool was_matched;  /* a history has known one of them for its own */
    json_t *keys;      /* the place among the calls of the first that was applied under each */
};

/* It lives as long as the run. */
struct dependency_call {
    struct exchange *exchange;
    const struct stand_in *route; /* NULL if it has none */
    struct account *owner;        /* whose stub it met, or that owns every call; else NULL */
    struct incoming *incoming;    /* NULL once it is over */
    struct mock_response response;
    bool is_held;                /* before that response, until it is released */
    bool is_ready;               /* whether it is applied has been decided */
    bool is_applied, has_effect; /* a repeat of a key has none */
    bool had_left;               /* the target had, when its response was due */
    int applied_status;
};

struct dependencies {
    struct run *run;
    struct stand_in *routes;
    size_t route_count;
    struct dependency_call **calls; /* in the order in which they came */
    size_t call_count;
    struct arena *kept;  /* holds them, and the accounts */
    bool has_overflowed; /* some were not kept */

    struct account **accounts;
    size_t account_count;
    struct semaphore faults; /* a held call may tie up one of the target's few workers */
    struct http_client *http;
};

/* Listens for each, and sets the run's `dependencies` if the contract has any. */
int dependencies_open(struct run *run, struct error *err);

/* For a run with no end in sight, once no case runs: drops all calls, keys and accounts, unless a call is
 * still being served. */
void dependencies_forget(struct dependencies *dependencies);

static inline struct stand_in *stand_in_named(const struct dependencies *dependencies, const char *name)
{
    for (size_t i = 0; i < dependencies->route_count; i++)
        if (bytes_equal(bytes_of(dependencies->routes[i].name), bytes_of(name)))
            return &dependencies->routes[i];
    return NULL;
}
