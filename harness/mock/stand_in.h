/* What a route of a dependency makes of a call that nothing interferes with. */
#pragma once

#include "kontrak/mock/dependencies.h"

/* `path` is the arrival's, with any query. */
bool stand_in_matches(const struct stand_in *route, struct exchange *arrival, const char *path);
/* Gives the arrival the route's response. False if its templates cannot be filled in from this call. */
bool stand_in_respond(const struct stand_in *route, const struct run *run, struct exchange *arrival,
                      const char *path);
