/* A contract's ROUTE: a fixed response at one of kontrak's listeners. */
#pragma once

#include "kontrak/data/template.h"
#include "kontrak/model/exchange.h"

/* `path` is the arrival's, with any query. A route whose path cannot be filled in matches nothing. */
bool route_matches(const struct value *route, struct exchange *arrival, const char *path,
                   const struct scope *scope);

/* What follows the prefix; NULL if the path does not start with it. */
const char *route_below(const char *path, const char *prefix);

/* False if it uses a variable that the scope lacks. */
bool route_respond(const struct value *route, struct exchange *arrival, const struct scope *scope);

void arrival_respond_json(struct exchange *arrival, int status, const struct value *body);
