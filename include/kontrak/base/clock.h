/* Time, in seconds. */
#pragma once

#include "kontrak/base/arena.h"

#include <stdbool.h>

double clock_monotonic(void);
/* Much cheaper, and up to 10 ms behind. */
double clock_coarse(void);
double clock_unix(void);

/* As strftime() writes it in the zone that is `offset` seconds ahead of UTC. */
const char *clock_format(struct arena *arena, const char *format, long long unix_time, long offset);
/* Such as +07:00 or Z. */
bool clock_parse_offset(long *seconds, const char *text);

/* Such as 2026-01-31T09:30:00Z. */
const char *clock_rfc3339(struct arena *arena, double unix_time);
bool clock_parse_rfc3339(double *unix_time, const char *text);

/* 250ms, 5s, 2m, 24h, 30d, or a bare number of seconds. */
bool duration_parse(double *seconds, const char *text);
const char *duration_text(struct arena *arena, double seconds);
