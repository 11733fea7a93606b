/* Telling noise from a fault, by playing a case again. A step's gateway errors are judged only once they have
 * come back in each of several tries, and too often for the run's noise to explain. */
#pragma once

#include "kontrak/runtime/case_run.h"

/* What the tries of one case have shown. */
struct repeats *repeats_new(struct arena *arena, const struct script_case *the_case);

/* Around each of the case's steps. */
void repeats_begin_step(struct case_run *run, size_t index);
void repeats_end_step(struct case_run *run, size_t index);

/* Whether the step that is being played will have its errors judged in the next try, if they count now. */
bool repeats_are_nearly_over(const struct case_run *run);

/* After a try has been judged. If the tries have run out, it makes the finding say so. */
bool repeats_want_another(struct case_run *run);
