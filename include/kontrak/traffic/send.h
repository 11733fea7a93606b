/* Sending under the rules for all checks: the budget, the pace, and throttling waited out. */
#pragma once

#include "kontrak/traffic/request.h"

/* On success the caller holds *out. No answer is inconclusive. */
int traffic_send(struct exchange **out, struct lane *lane, const struct outgoing *outgoing);

/* Releases the requests together. *out gets those that were not throttled, which the lane holds. With fewer
 * than two of those, the race is worth another try. */
int traffic_race(struct exchange ***out, size_t *out_count, struct lane *lane,
                 const struct outgoing *outgoings, size_t count);

/* Whether the budget has room for that many more requests. */
int traffic_afford(struct lane *lane, size_t count);
