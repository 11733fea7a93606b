/* An HTTP server for what the target sends to kontrak. */
#pragma once

#include "kontrak/io/incoming.h"

enum {
    LISTENER_MAX_BODY_BYTES = 1 << 20,
    LISTENER_MAX_HEADER_BYTES = 64 << 10,
    LISTENER_MAX_CONNECTIONS = 512
};

/* It runs in a task of its own, and may wait. A call that it leaves open is dropped. */
typedef void listener_handler(struct incoming *call, void *context);

/* What never got to the handler. */
struct listener_trouble {
    size_t turned_away; /* by a limit of kontrak's, so that a caller may have done right and not been seen */
    const char *cause;  /* of the latest of those */
    size_t garbled;     /* was not HTTP */
};

struct listener_settings {
    const char *address; /* HOST:PORT; port 0 takes a free one */
    /* Sees each arrival once it has been dealt with. May be NULL. */
    void (*show)(struct exchange *arrival, void *viewer);
    void *viewer;
    const char *cert, *key; /* files, for HTTPS; else NULL */
    struct listener_trouble *trouble;
};

/* It listens for as long as the arena lives. Free that in a task: it cuts every hold short, and waits for the
 * handlers. *url has no path or final slash. */
int listener_open(const char **url, struct arena *arena, const struct listener_settings *settings,
                  listener_handler *handler, void *context, struct error *err);
