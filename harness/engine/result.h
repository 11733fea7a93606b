/* From finished jobs to the JSON result. This is where secrets are redacted. */
#pragma once

#include "kontrak/client/run.h"
#include "kontrak/engine/plan.h"

struct run_facts {
    double started, started_unix;
    bool is_strict;
    int signal_number; /* 0 unless it was interrupted */
};

json_t *result_build(const struct plan *plan, const struct run *run, const struct run_facts *facts);
