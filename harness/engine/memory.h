/* Keeping a run's memory to what is in flight and what is evidence. */
#pragma once

#include "kontrak/client/run.h"
#include "kontrak/script/script.h"

struct memory_plan {
    const struct run *run;
    size_t claimed; /* by the cases that are being played */
    struct semaphore turn;
    struct waiters released;
    size_t evidence_share; /* of each check */
    size_t spare_evidence; /* for findings, first come first served */
};

struct memory_plan memory_plan_new(const struct run *run, size_t check_count);

/* Waits until the responses that the case will hold have room. Returns what to release. */
size_t memory_claim(struct memory_plan *memory, const struct script_case *the_case);
void memory_release(struct memory_plan *memory, size_t claimed);

/* Leaves out bodies, and then exchanges, until the finding's evidence fits its share. */
void memory_thin_evidence(struct memory_plan *memory, struct finding *finding);
/* Once it is judged, swaps each exchange that only the finding holds for its transcript. */
void memory_compact_evidence(struct finding *finding);
