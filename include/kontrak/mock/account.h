/* The calls to dependencies that belong to one intent, and the responses that are scripted for its next. */
#pragma once

#include "kontrak/mock/dependencies.h"

struct stub {
    const struct stand_in *route;
    struct mock_responses responses;
    bool holds_first; /* until it is released */

    size_t first_call; /* of the run, that it could meet */
    size_t met;
    struct dependency_call *first;
};

/* It lives as long as the run, since effects are counted again at the end. */
struct account {
    struct dependencies *dependencies;
    struct value *marks; /* a list of the ids by which its calls are known */
    bool is_open;
    bool takes_anonymous_calls;
    struct stub **stubs;
    size_t stub_count;
    struct waiters changed; /* a call that it owns has come or gone */

    /* See account_catch_up(). */
    struct dependency_call **calls;
    size_t call_count;
    size_t first_call, next_call; /* among those of the run */
};

/* It is open for as long as the arena lives. Then its stubs end, and the calls that they hold are let go. */
struct account *account_open(struct dependencies *dependencies, struct arena *arena);

/* A call that holds this id is the account's. Takes NULL, and ignores an id that is too short to be sure of.
 */
void account_mark(struct account *account, const struct value *id);
/* Brings `calls` up to date. */
void account_catch_up(struct account *account);
bool account_has(const struct account *account, const struct dependency_call *call);
bool account_has_called(struct account *account, const struct stand_in *route);
/* Whether anyone has, from that place among the run's calls on. */
bool route_was_called(const struct dependencies *dependencies, const struct stand_in *route, size_t first);

/* It goes over any earlier one for the route. */
struct stub *account_stub(struct account *account, const struct stand_in *route,
                          struct mock_responses responses);
/* Gives a call that has just come its owner and its response. */
void accounts_script(struct dependencies *dependencies, struct dependency_call *call);
/* Ends its hold, if it has one. Takes NULL. */
void dependency_call_release(const struct dependency_call *call);

/* The calls that had an effect, less those that `at_least_once` allows. */
size_t account_effects(struct account *account, const struct stand_in *route);
/* The same for all of the route's calls. */
size_t accounts_effects(const struct dependencies *dependencies, const struct stand_in *route);
