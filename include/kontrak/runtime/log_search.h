/* Looking through the target's log. */
#pragma once

#include "kontrak/runtime/actor.h"

/* Returns 1 once the log shows what it looks for, 0 until then, or -1. */
typedef int log_test(struct case_run *run, struct bytes log, const void *argument);

/* For `settle` at most. Returns what the test last did. */
int log_poll(struct case_run *run, log_test *test, const void *argument);

struct bytes log_next_line(struct bytes *rest);
bool log_holds_id(struct bytes text, struct bytes id);
/* A list of the key and the ids that a line about the actor's intent may hold. */
const struct value *log_ids_of_cause(struct case_run *run, const struct actor *actor);
