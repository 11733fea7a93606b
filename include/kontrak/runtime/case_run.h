/* One case of a script, as it is played. */
#pragma once

#include "kontrak/base/clock.h"
#include "kontrak/client/intent.h"
#include "kontrak/model/history.h"
#include "kontrak/script/script.h"

/* What the cases of a run have in common. The engine makes it zeroed, and hands it to each. */
struct common_ground {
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
};

struct case_run {
    struct case_context context;
    struct common_ground *common;
    const struct script *script;
    const struct script_case *plan;
    const char **activity; /* what it is busy with, for the progress line */
    size_t round;          /* from 0 */

    double loose_race; /* how far apart its copies left, if that was too far to count */
    struct history history;
    struct actor **actors;    /* by the numbers of their plans; NULL until first used */
    struct intent *captures;  /* holds the variables that its steps capture */
    struct value *given_keys; /* a list of those that steps have spelled out */
    struct exchange *last_throttled;
    struct claim **claims;
    size_t claim_count;
};

/* The fields up to `round` are the caller's to set. Plays the steps until one fails, and then `finally`.
 * The outcome is in the context's finding. */
void case_run_play(struct case_run *run);
