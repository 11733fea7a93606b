/* Looking through the target's log, for the steps `signal` and `log`. */
#pragma once

#include "step.h"

/* Returns 1 once the log shows what it looks for, 0 until then, or -1. */
typedef int log_test(struct step *step, struct bytes log, const void *context);

/* For `settle` at most. Returns what the test last did. */
int log_poll(struct step *step, log_test *test, const void *context);

struct bytes log_next_line(struct bytes *rest);
bool log_holds_id(struct bytes text, struct bytes id);
/* A list of the key and the ids that a line about the step's intent may hold. */
const struct value *log_ids_of_cause(const struct step *step);
