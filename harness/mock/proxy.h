/* Passing a call on to a dependency's `upstream`. */
#pragma once

#include "kontrak/io/http.h"

/* Gives the arrival the upstream's response. `path` starts with a slash. Returns NULL, or why there was none.
 */
const char *proxy_forward(struct exchange *arrival, struct http_client *http, const char *upstream,
                          const char *path);
