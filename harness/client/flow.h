/* How many requests are in flight. That follows the target, so that kontrak neither waits in a queue of its
 * own making nor is turned away for its own load. */
#pragma once

#include "kontrak/client/run.h"

struct flow *flow_new(const struct run *run);

/* Waits until there is room for so many at once. A race also waits, for a while, until the target is quiet.
 * What is urgent goes first. */
void flow_enter(struct flow *flow, size_t count, bool is_urgent);
void flow_leave(struct flow *flow, size_t count, bool is_urgent);
size_t flow_in_flight(const struct flow *flow);

/* Learns from a request that is over. True if it timed out in a queue, which will now be shorter. */
bool flow_see(struct flow *flow, const struct exchange *exchange);

/* Whatever enters with this count has the target to itself. */
size_t flow_whole_room(const struct flow *flow);
