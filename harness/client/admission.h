/* When a request may go: the contract's pace, and the target's throttling. */
#pragma once

#include "kontrak/client/run.h"

/* NULL if the contract sets no pace. */
struct pace *pace_new(const struct run *run);
/* Waits until `count` requests may go at once. */
void pace_wait(struct pace *pace, size_t count);

struct throttle *throttle_new(struct arena *arena);

/* One request's way past the target's rate limit. */
struct persistence {
    struct case_context *context;
    const void *route;    /* the same for requests that are likely to share a limit */
    bool goes_on_its_own; /* it is sent on behalf of a request that may hold the turn */
    bool has_turn;
    size_t repeats;
    double waited, resume_at;
};

/* Before each attempt. Requests on a route that is being throttled go one at a time, so that none starves. */
void throttle_wait(struct persistence *persistence);
/* Holds later requests on the route back for as long as the refusal asks. */
void throttle_note(struct persistence *persistence, struct exchange *refusal);
/* After a throttled attempt. Fails once the request has had its share of repeats. */
int throttle_refused(struct persistence *persistence, struct exchange *refusal);
void throttle_leave(struct persistence *persistence, bool got_through);
