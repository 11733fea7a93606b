/* The target's log and its metrics. */
#pragma once

#include "kontrak/traffic/target.h"

/* Notes where the log stands. Call it before any other traffic. */
void log_open(struct target *target);

/* What has been logged since. It lasts as long as `arena`, but only until the lane next waits. */
int log_read(struct bytes *out, struct lane *lane, struct arena *arena);

/* The lane holds *exchange. */
int counter_read(double *out, struct exchange **exchange, struct lane *lane, const char *counter);
