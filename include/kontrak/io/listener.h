/* An HTTP server for what the target sends to kontrak. */
#pragma once

#include "kontrak/model/exchange.h"

enum {
    LISTENER_MAX_BODY_BYTES = 1 << 20,
    LISTENER_MAX_HEADER_BYTES = 64 << 10,
    LISTENER_MAX_CONNECTIONS = 512
};

enum reply {
    REPLY_RESPOND, /* with the arrival's `status` and `response`; the connection is then closed */
    REPLY_DROP,    /* close it with no response */
    REPLY_STALL,   /* say nothing; the arrival's `finished` stays 0 until the caller hangs up */
};

/* The arrival's `url` is its path and query, `started` is when all of it was in, and `finished` will be just
 * before the response is written. It must not wait, and holds the arrival if it wants to keep it. */
typedef enum reply listener_handler(struct exchange *arrival, void *context);

/* What never got to the handler. */
struct listener_trouble {
    size_t turned_away; /* by a limit of kontrak's, so that a caller may have done right and not been seen */
    const char *cause;  /* of the latest of those */
    size_t garbled;     /* was not HTTP */
};

struct listener_settings {
    const char *address; /* HOST:PORT; port 0 takes a free one */
    listener_handler *handler;
    void *context;
    /* Sees each arrival once it has been dealt with. May be NULL. */
    void (*show)(struct exchange *arrival, void *viewer);
    void *viewer;
    const char *cert, *key; /* files, for HTTPS; else NULL */
    struct listener_trouble *trouble;
};

/* It listens for as long as the arena lives. *url has no path or final slash. */
int listener_open(const char **url, struct arena *arena, const struct listener_settings *settings,
                  struct error *err);
