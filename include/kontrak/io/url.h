/* What kontrak needs to know of an address. */
#pragma once

#include "kontrak/base/arena.h"

#include <stdbool.h>

struct origin {
    const char *text; /* scheme://host:port, in lower case and with the port spelled out */
    bool is_loopback;
};

/* False unless it is an http or https URL. */
bool url_origin(struct origin *out, struct arena *arena, const char *url);

/* Where a link leads from `base`; NULL if it is no URL. */
const char *url_resolve(struct arena *arena, const char *base, const char *link);

/* Of a whole URL, as it is written. It starts with a slash. */
const char *url_path(struct arena *arena, const char *url);
