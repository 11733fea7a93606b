/* The plan's side of `explore`: its subjects, and its jobs as one search. */
#pragma once

#include "check_run.h"

/* Each operation, and the receiver if it stands alone. The last has no section. */
const struct subject *exploration_subjects(struct arena *arena, const struct value *contract);

/* Makes the job's finding a skip, and fails, if its rule does not apply to the subject. */
int exploration_check_needs(struct job *job, const struct contract *contract, struct subject subject);

/* Compiles every operation's `invariants`, for their errors. */
int exploration_check_invariants(struct plan *plan, struct error *err);

void exploration_run(struct plan *plan, struct runner *runner);
/* For the live line. *done counts seconds. */
const char *exploration_progress(size_t *done, struct arena *arena, const struct search *search);
