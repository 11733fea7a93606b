/* The Prometheus text format, and OpenMetrics. */
#pragma once

#include "kontrak/base/buffer.h"

/* Sums a counter over its labels; 0 if it has no samples. False if the text, which ends in a NUL, is not in
 * the format. */
bool prometheus_sum(double *out, struct bytes text, const char *counter);
