/* What a run will do: a job for each check and subject. Making a plan sends nothing. */
#pragma once

#include "kontrak/contract/contract.h"
#include "kontrak/engine/catalogue.h"
#include "kontrak/judges/watcher.h"
#include "kontrak/script/script.h"
#include "kontrak/sign/signature.h"

struct selection {
    const struct value *only, *skip; /* lists of globs */
    size_t shard_index, shard_count; /* from 1; both 0 for the whole */
    bool allows_exec, allows_storm;
    struct search *search; /* NULL unless it is to explore, in place of the other checks */
};

struct job {
    const struct value *check;
    const char *subject;         /* its name in the result */
    const struct script **parts; /* it runs on each, and the worst verdict stands */
    size_t part_count;
    size_t turn;          /* in each, jobs run side by side, and then those that must be alone */
    size_t left_to_shard; /* 0 unless another shard runs it */
    bool is_built_in, is_deselected, is_alone;
    bool is_done; /* from the start, if it is skipped */
    struct finding finding;

    struct watcher *watcher;
    const char *activity; /* while it runs */
    double seconds;
};

struct plan {
    struct arena *arena;
    const struct contract *contract;
    const struct selection *selection;
    struct catalogue catalogue;
    struct compiler compiler;
    struct job *jobs;
    size_t job_count;
    const struct script **surveys; /* see harness/engine/survey.h */
    size_t survey_count;

    /* While it is being made. */
    struct error *err;
    bool has_failed, is_at_own_checks;
};

/* Fails on a usage error. */
int plan_make(struct plan *out, struct arena *arena, const struct contract *contract,
              const struct selection *selection, struct error *err);
