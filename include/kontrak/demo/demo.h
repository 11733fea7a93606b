/* The built-in payments API. It shares no code with the checks, so that a common bug cannot cancel out. */
#pragma once

#include "kontrak/base/error.h"

#include <event2/event.h>

struct demo_fault {
    const char *name;    /* such as "race" */
    const char *check;   /* the check that it breaks */
    const char *summary; /* one line */
};

/* The last entry has no name. */
extern const struct demo_fault demo_faults[];

struct demo;

/* Listens on a free port of 127.0.0.1, and serves while the caller runs `loop`. An unknown fault is an error.
 * Ignores SIGPIPE from then on, since callers may hang up. Call it after any fork. */
int demo_start(struct demo **out, struct event_base *loop, const char *const *faults, size_t fault_count,
               struct error *err);
void demo_stop(struct demo *demo);

/* A whole contract for it, as YAML, with its address filled in. `program` is the path of kontrak, which is
 * its client. */
const char *demo_contract(struct arena *arena, const struct demo *demo, const char *program);
/* That of its bookings, which are there to be explored. */
const char *demo_bookings_contract(struct arena *arena, const struct demo *demo);

/* Makes one payment at `origin`, which must be on 127.0.0.1, with the secret in DEMO_CLIENT_SECRET. Returns
 * an exit status, or -1 if it could not begin. */
int demo_client_run(struct arena *arena, const char *origin, const char *const *faults, size_t fault_count,
                    struct error *err);
