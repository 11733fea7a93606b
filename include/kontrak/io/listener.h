/* An HTTP server for what the target sends to kontrak. */
#pragma once

#include "kontrak/model/exchange.h"

enum { LISTENER_MAX_BODY_BYTES = 1 << 20, LISTENER_MAX_HEADER_BYTES = 64 << 10 };

/* Sets the arrival's `status` and `response`. Its `url` is the path and query. It must not wait. */
typedef void listener_handler(struct exchange *arrival, void *context);

struct listener_settings {
    const char *address; /* HOST:PORT; port 0 takes a free one */
    listener_handler *handler;
    void *context;
};

/* It listens for as long as the arena lives. *url has no path or final slash. */
int listener_open(const char **url, struct arena *arena, const struct listener_settings *settings,
                  struct error *err);
