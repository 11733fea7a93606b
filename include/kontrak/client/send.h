/* Sending under the rules for all checks: the budget, the pace, and throttling waited out. */
#pragma once

#include "kontrak/client/request.h"

/* On success the caller holds *out. No response is inconclusive. */
int client_send(struct exchange **out, struct case_context *context, const struct outgoing *outgoing);

/* Releases the requests together. *out gets those that were not throttled, which the case holds. Those that
 * are `is_noise` are among them, and are not to be judged. With fewer than two of those, the race is worth
 * another try. One that had to be sent again, with new credentials, is not `is_in_race`. */
int client_race(struct exchange ***out, size_t *out_count, struct case_context *context,
                const struct outgoing *outgoings, size_t count);

/* Whether the budget has room for that many more requests. */
int client_afford(struct case_context *context, size_t count);

/* How many of the copies that are wanted the target can take in one race. */
size_t client_race_size(const struct run *run, size_t wanted);
/* It has turned away a burst of more. */
void client_limit_races(struct run *run, size_t size);

/* Around a burst of unbounded requests, so that others do not meet what it causes. */
void client_take_room(struct case_context *context, size_t count);
void client_give_room_back(struct case_context *context, size_t count);
