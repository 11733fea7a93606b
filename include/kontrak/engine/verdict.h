/* What a result's checks add up to. */
#pragma once

#include <jansson.h>

enum exit_status { EXIT_PASSED, EXIT_FAILED, EXIT_USAGE, EXIT_INCONCLUSIVE, EXIT_SIGNAL_BASE = 128 };

/* Sets the run's `verdict`, and the `status` of each checklist item. */
void verdicts_conclude(json_t *result);

int verdict_exit_status(const json_t *result);
