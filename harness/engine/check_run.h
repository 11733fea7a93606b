/* Running one script: its control, the recordings that it uses, its cases and its judge. */
#pragma once

#include "kontrak/engine/plan.h"
#include "kontrak/runtime/case_run.h"
#include "memory.h"

enum { MAX_EVIDENCE = 200 };

/* What the checks of a run share. */
struct runner {
    struct run *run;
    struct common_ground common;
    struct recording *recordings; /* by the numbers of their scripts */
    size_t helping_tasks;
    struct memory_plan memory;
};

struct check_run {
    struct runner *runner;
    const struct script *script;
    struct job *job;
    bool is_alone;
    const char **activity;
    struct finding finding;  /* its arena is the caller's to give */
    struct history *history; /* gets all of its traffic; may be NULL */
};

void runner_init(struct runner *runner, const struct plan *plan, struct run *run);
/* Frees the recordings and the claims, which makes room for the result. */
void runner_close(struct runner *runner);
void check_run_play(struct check_run *check);

/* Reads again what the checks have counted, and gives their jobs what that finds. */
void runner_read_again(struct runner *runner);

/* Keeps the worse of the two in `into`, whose verdict starts as a skip with no message. */
void finding_merge(struct finding *into, const struct finding *other);
/* For a job that has several. */
void finding_name_subject(struct finding *finding, const char *subject);
