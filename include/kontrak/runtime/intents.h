/* Making a case's intents, each on its first use. */
#pragma once

#include "kontrak/runtime/actor.h"

/* Its set-up runs only if a baseline needs it. */
int intent_begin(struct actor **out, struct case_run *run, const struct intent_plan *plan);
/* The same, with its set-up. */
int intent_set_up(struct actor **out, struct case_run *run, const struct intent_plan *plan);
/* One more of that plan, which no step names. It is set up, and has baselines if it `counts`. */
int intent_make_another(struct actor **out, struct case_run *run, struct case_context *context,
                        const struct intent_plan *plan, bool counts);
