/* An exact count that a step has seen. An effect may land late, so it is read again at the end of the run. */
#pragma once

#include "kontrak/runtime/gauge.h"

struct claim {
    const struct step *step;
    struct actor *actor;
    struct gauge gauge;
    struct goal goal;
    bool depends_on_timing;

    /* Once its case has passed. */
    void *owner;
    const struct script *script;
    const struct script_case *the_case;
    size_t writes;           /* of the run, by then */
    struct finding evidence; /* of its case */
    struct finding finding;  /* of the final reading */
};

void claim_make(struct case_run *run, const struct step *step, const struct gauge *gauge,
                const struct goal *goal);
/* The step may rightly change what earlier ones counted. */
void claims_withdraw(struct case_run *run, const struct step *step);
/* Lets the claims of a case that has passed outlive it. */
void claims_keep(struct case_run *run, void *owner);

/* Waits until `limits.settle` has passed since the last request of any, and reads each again. */
void claims_read_again(struct common_ground *common, struct run *run);
