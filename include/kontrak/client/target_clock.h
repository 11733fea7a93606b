/* The target's clock, as the Date of its responses shows it. */
#pragma once

#include "kontrak/client/run.h"

void target_clock_see(struct run *run, struct exchange *exchange);

/* Unix time at base_url. */
double target_clock_now(const struct run *run);

/* Unix time where events are delivered. */
double receiver_clock_now(const struct run *run);
/* Whether what was signed at that monotonic time went by a clock that has been corrected since. */
bool receiver_clock_was_set_since(const struct run *run, double moment);
/* Whether it is off, and no event that was signed by it has been accepted yet. */
bool receiver_clock_is_in_doubt(const struct run *run);
void receiver_clock_confirm(struct run *run);
/* The receiver does not go by the clock that its Date shows, so kontrak's own is used from now on. */
void receiver_clock_disown_date(struct run *run);
