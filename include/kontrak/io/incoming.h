/* A call that has come to a listener, and what its handler can do with it. It has a connection of its own. */
#pragma once

#include "kontrak/model/exchange.h"

/* It lives as long as its arrival. Once it is over, the functions below do nothing to it. */
struct incoming;

/* Its `url` is the path and query, and `started` is when all of it was in. `finished` is 0 until just before
 * the response is written, or until the caller hangs up or the call is dropped; `failure` then says which.
 * Hold it to keep it past the handler. */
struct exchange *incoming_arrival(const struct incoming *call);

/* Sends the arrival's `status` and `response`, with no wait. False if the caller is no longer there. */
bool incoming_respond(struct incoming *call);

/* Whether the caller has closed its half of the connection, even if the loop has yet to see that. */
bool incoming_has_left(const struct incoming *call);

/* Closes the connection with no response. */
void incoming_drop(struct incoming *call);

enum hold_end {
    HOLD_ELAPSED,
    HOLD_RELEASED,
    HOLD_HUNG_UP,
    HOLD_CUT_SHORT, /* the listener is closing, or the run was interrupted */
};

/* Sends nothing for that long, which may be INFINITY. */
enum hold_end incoming_hold(struct incoming *call, double seconds);

/* From another task: ends the hold, or the next one if there is none yet. */
void incoming_release(struct incoming *call);

/* Sends the head of the response and the first `length` bytes of its body, holds the call, and drops it. */
enum hold_end incoming_stall_in_body(struct incoming *call, size_t length, double seconds);
