/* What a plan would cost its target. */
#pragma once

#include "kontrak/engine/plan.h"

struct forecast {
    double budget;
    double planned_requests; /* with some polls and repeats, whatever the budget */
    double likely_requests, most_requests;
    /* Requests that may make a resource, as each would on a target that deduplicates nothing. */
    double likely_writes, most_writes;
};

struct forecast forecast_make(struct arena *arena, const struct plan *plan);

/* A list of the origins that the contract names, redacted. */
const struct value *forecast_hosts(struct arena *arena, const struct contract *contract);
