/* What can be told of a script, a check or a recording, before it runs. */
#pragma once

#include "kontrak/engine/plan.h"

/* needs.c: makes the finding a skip, and fails, unless the script can run on the subject. */
int script_check_needs(struct finding *finding, const struct plan *plan, const struct value *script,
                       struct subject subject);

/* needs.c: a list, which is empty if there is nothing to try; NULL if the script names no known generator. A
 * script without `cases` has one, with no title. */
const struct value *script_cases(struct arena *arena, const struct plan *plan, const struct value *script,
                                 struct subject subject);

/* footprint.c: the probes, hooks and other actions that running it may involve, as a list. */
const struct value *script_actions(struct arena *arena, const struct plan *plan, const struct value *script,
                                   struct subject subject);

/* footprint.c: whether other traffic would blur it, or it other traffic. */
bool script_runs_alone(const struct plan *plan, const struct value *script, struct subject subject);

/* footprint.c */
bool script_reads_log(const struct value *script);

/* footprint.c: whether it is in the public language. Only the others' cases get more tries. */
bool script_is_plain(const struct value *script);
enum { MAX_TRIES = 5 };

/* needs.c: one of a script's `needs`, in words. */
const char *need_describe(struct arena *arena, const struct value *need);
