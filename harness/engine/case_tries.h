/* Playing one case until its verdict stands. */
#pragma once

#include "check_run.h"

/* Merges what it finds into the check's finding. */
void case_play(struct check_run *check, const struct script_case *the_case, size_t round);

/* Runs the check's judge, if the finding is still a pass, and cites the history. */
void check_judge(const struct check_run *check, const struct history *history, struct finding *finding);

#define SYMPTOM_TIMING "timing"

/* Lists a failure under its case, with its symptom. Either may be NULL. */
void finding_name_case(struct finding *finding, const struct script_case *the_case, const char *symptom);
