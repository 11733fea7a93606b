/* From finished jobs to the JSON result. This is where secrets are redacted. */
#pragma once

#include "kontrak/client/run.h"
#include "kontrak/engine/plan.h"

struct run_facts {
    double started, started_unix;
    bool is_strict;
    int signal_number; /* 0 unless it was interrupted */
};

/* Frees the run's arena on the way, so that the exchanges, which are most of a result, can take its place.
 * The run's secrets must be in another. */
json_t *result_build(const struct plan *plan, struct run *run, const struct run_facts *facts);
