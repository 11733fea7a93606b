/* One who sends an intent's request, or its last event, and takes whatever comes of it, a lost connection
 * too. */
#pragma once

#include "kontrak/runtime/actor.h"

struct caller {
    struct case_run *run;
    struct actor *actor;
    struct outgoing outgoing;
    struct delivery delivery;
    struct webhook_event *event; /* NULL for an operation */
    struct probes probes;
    size_t sent;
    size_t alike; /* copies in a row that got `last_status` */
    int last_status;
    bool has_succeeded;
};

struct reply {
    struct exchange *exchange; /* the case holds it; its status is 0 if there was no response */
    bool is_admitted;
    bool is_pending; /* in flight, or a refused event: it is to be sent again */
    bool is_throttled;
};

/* Does all that comes before the sending: the set-up and, for the receiver, the earlier events. */
int caller_begin(struct caller *out, struct case_run *run, const struct intent_plan *plan,
                 bool is_of_receiver);

/* Whether a copy is a duplicate, and no new request. */
bool caller_can_repeat(const struct caller *caller);

/* Sends a copy, and adds it to the history. `outgoing` is the caller's own, or one made from it. Several may
 * be under way, each with its context. */
int caller_send(struct reply *out, struct caller *caller, struct case_context *context,
                const struct outgoing *outgoing);
