/* The target's log and its metrics. */
#pragma once

#include "kontrak/client/run.h"

/* Notes where the log stands. Call it before any other traffic. */
void log_open(struct run *run);

/* What has been logged since. It lasts as long as `arena`, but only until the case next waits. */
int log_read(struct bytes *out, struct case_context *context, struct arena *arena);

/* The case holds *exchange. */
int counter_read(double *out, struct exchange **exchange, struct case_context *context, const char *counter);
