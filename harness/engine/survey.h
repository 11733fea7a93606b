/* Before the checks, one plain request for each subject shows whether its calls to dependencies can be told
 * apart. If they cannot, their probes are counters, and the checks that meet them run alone. */
#pragma once

#include "check_run.h"

/* Compiles the plan's `surveys`. */
int surveys_plan(struct plan *plan, struct error *err);
void surveys_play(struct plan *plan, struct runner *runner, const char **activity);
