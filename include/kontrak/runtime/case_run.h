/* One case of a script, as it is played. */
#pragma once

#include "kontrak/base/clock.h"
#include "kontrak/client/intent.h"
#include "kontrak/client/noise.h"
#include "kontrak/model/history.h"
#include "kontrak/script/script.h"

/* What the cases of a run have in common. The engine makes it, and hands it to each. */
struct common_ground {
    struct arena *arena; /* lasts until the final reading is over */
    struct counter **counters;
    size_t counter_count;
    struct sentinel **sentinels;
    size_t sentinel_count;
    struct landmark **landmarks;
    size_t landmark_count;
    struct timing *timings;
    size_t timing_count;
    struct claim **claims; /* that wait for the final reading */
    size_t claim_count;
    struct semaphore bursts;
    size_t refused_burst; /* the size of one that was turned away, whatever its keys; or 0 */
    size_t storm_cap;     /* the most that a storm has in flight, once a wider one was turned away; or 0 */
};

struct attempt;
struct copy;

/* Follows a case as it is played, to judge its history. */
struct case_observer {
    int (*before_step)(struct case_run *run, const struct step *step);
    /* It may change what is sent. */
    int (*before_copy)(struct copy *copy, struct case_context *context, const struct sending *sending);
    void (*after_copy)(const struct copy *copy, const struct attempt *attempt, const struct sending *sending);
    void (*after_steps)(struct case_run *run);
};

struct case_run {
    struct case_context context;
    struct common_ground *common;
    const struct script *script;
    const struct script_case *plan;
    const char **activity;   /* what it is busy with, for the progress line */
    size_t round;            /* from 0 */
    struct repeats *repeats; /* NULL if it is played once: a gateway error then makes it inconclusive */
    bool keeps_to_one_replica;
    bool is_last_try;
    bool is_hurried; /* an earlier try did not count, as when the resource moved on too soon */

    struct case_observer *observer; /* may be NULL */
    struct leftovers *leftovers;    /* if it is cleaned up by itself, and not with the run */

    double loose_race; /* how far apart its copies left, if that was too far to count */
    size_t shut_out;   /* copies of a race that were sent after it, with no proof that a cap was the cause */
    double harmless_stall; /* seconds of computing in which nothing was being timed */
    struct step_noise noise;
    size_t copies_spread; /* over the replicas */
    bool awaits_failure;  /* hooks.fail_next has run, and no request has gone to meet it */
    bool awaits_signal;
    bool has_raced;     /* or hung up, so what comes back may differ from run to run */
    size_t failed_step; /* from 1, in a user's check of several; else 0 */
    bool has_asserted;  /* a response or a reading has been held to an `expect` */
    struct history history;
    struct actor **actors;    /* by the numbers of their plans; NULL until first used */
    struct intent *captures;  /* holds the variables that its steps capture */
    struct value *given_keys; /* a list of those that steps have spelled out */
    struct exchange *last_throttled;
    struct claim **claims;
    size_t claim_count;
};

/* For traffic that is no part of the case, such as a sentinel request. The caller frees its arena. */
struct case_run case_run_aside(const struct case_run *asker);

/* Whether what it has seen so far may differ from run to run. */
static inline bool case_run_depends_on_timing(const struct case_run *run)
{
    return run->has_raced || run->plan->traits.keeps_time || run->script->has_history;
}

/* The fields up to `leftovers` are the caller's to set. Plays the steps until one fails, and then `finally`.
 * The outcome is in the context's finding. */
void case_run_play(struct case_run *run);
