/* What a run will do: a job for each check and subject. Making a plan sends nothing. */
#pragma once

#include "kontrak/contract/contract.h"
#include "kontrak/engine/catalogue.h"
#include "kontrak/judges/watcher.h"
#include "kontrak/script/script.h"
#include "kontrak/sign/signature.h"

/* What a command that runs a finding again must repeat. */
struct command_line {
    const char *program, *command, *base_url;
    const char *const *files;
    size_t file_count;
    const struct value *vars;        /* a list of NAME=VALUE */
    const struct value *other_words; /* flags that hold no secret */
};

struct selection {
    const struct value *only, *skip; /* lists of CHECK or CHECK@SUBJECT, as globs */
    const json_t *failed; /* under --failed, an object with the key CHECK@SUBJECT for each job to run */
    const struct command_line *command_line; /* may be NULL */
    size_t shard_index, shard_count;         /* from 1; both 0 for the whole */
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

/* As --only takes it: CHECK, or CHECK@SUBJECT. */
const char *job_name(struct arena *arena, const struct job *job);

/* Fails on a usage error. */
int plan_make(struct plan *out, struct arena *arena, const struct contract *contract,
              const struct selection *selection, struct error *err);
