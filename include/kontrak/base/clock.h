/* Time, in seconds. */
#pragma once

#include "kontrak/base/arena.h"

#include <stdbool.h>

double clock_monotonic(void);
double clock_unix(void);

/* Such as 2026-01-31T09:30:00Z. */
const char *clock_rfc3339(struct arena *arena, double unix_time);
bool clock_parse_rfc3339(double *unix_time, const char *text);

/* 250ms, 5s, 2m, 24h, 30d, or a bare number of seconds. */
bool duration_parse(double *seconds, const char *text);
const char *duration_text(struct arena *arena, double seconds);
