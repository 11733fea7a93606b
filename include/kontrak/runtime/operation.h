/* An intent's requests to its operation. */
#pragma once

#include "kontrak/runtime/actor.h"

/* One of an operation's requests. */
struct route {
    enum role role;
    const struct value *request;
};

/* The operation's own `request`. */
struct route route_of_request(const struct value *operation);
struct route route_of_read(const struct value *operation);

/* A request for the resource has a key of its own. It is put in `overrides`, a map whose names win over the
 * intent's, and to which the caller may add. */
int operation_aim(struct outgoing *out, struct value *overrides, struct case_context *context,
                  const struct actor *actor, struct route route);
/* The operation's own `request`, with the intent's key. */
struct outgoing operation_outgoing(const struct actor *actor);

/* Sends it once, and lets the actor learn from the response, which lasts until its next. */
int operation_try(struct move *out, struct case_run *run, struct case_context *context, struct actor *actor,
                  struct route route);
/* The same, as evidence. It fails unless it succeeds. */
int operation_call(struct case_run *run, struct case_context *context, struct actor *actor,
                   struct route route);
