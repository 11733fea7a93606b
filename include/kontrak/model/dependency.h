/* The routes of the contract's `dependencies`, which go by the name DEPENDENCY.ROUTE. */
#pragma once

#include "kontrak/data/value.h"

/* `contract` is its root. Each is NULL if it has no such route. */
const struct value *dependency_of_route(const struct value *contract, const char *name);
const struct value *dependency_route(const struct value *contract, const char *name);

/* A map from each name to its route. */
const struct value *dependency_routes(struct arena *arena, const struct value *contract);
/* A list of the names that the `effects` of an operation, or of the receiver, count. */
const struct value *dependency_routes_probed(struct arena *arena, const struct value *section);

/* Where it listens: HOST:PORT. */
const struct value *dependency_address(const struct value *dependency);
