/* The calls that a case's intents cause at the target's dependencies. */
#pragma once

#include "kontrak/mock/account.h"
#include "kontrak/runtime/gauge.h"

/* Reads a {dependency: ...} probe. Its reading's exchange is the latest such call, or NULL. */
int downstream_count(struct gauge *gauge);
/* Inconclusive if calls have come on its route since the intent began, and none in the run has been told to
 * be any intent's. Its count is then zero, whatever the target does. */
int downstream_require_matched_calls(const struct gauge *gauge);

/* Once the steps are over: adds the calls of stubbed intents to the history, and doubts the verdict if a stub
 * may have missed its call. */
void downstream_conclude(struct case_run *run);

/* Cites the actor's calls. */
void downstream_cite(struct finding *finding, const struct actor *actor);
/* Once the case is judged: cites all of its calls, and adds to a failure what happened downstream. */
void downstream_report(struct case_run *run);
