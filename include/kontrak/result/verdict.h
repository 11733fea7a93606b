/* What a result's checks add up to. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

enum { MAX_SHARDS = 1000 };

enum exit_status { EXIT_PASSED, EXIT_FAILED, EXIT_USAGE, EXIT_INCONCLUSIVE, EXIT_SIGNAL_BASE = 128 };

/* Of a check or a run: higher is worse, a skip is 0, and a verdict that is not known is -1. */
int verdict_rank(const json_t *check);

/* Whether it failed or warned, waived or not. */
bool verdict_is_broken(const json_t *check);
bool verdict_is_left_to_shard(const json_t *check);

/* Whether the check is in `require`, and the run went without it. */
bool verdict_lacks_required(const json_t *check);

/* Sets the run's `verdict`, and the `status` of each checklist item. */
void verdicts_conclude(json_t *result);

int verdict_exit_status(const json_t *result);
