/* Judges turn a history into a verdict. They have no clock and do no I/O. */
#pragma once

#include "kontrak/model/finding.h"
#include "kontrak/model/history.h"

struct judge_input {
    const struct history *history;
    const struct value *contract, *section;
    const struct value *retry; /* of the section that the check is `for` */
    const struct signature *sender_signature;
    double target_skew;       /* how far its clock is ahead of kontrak's, by its Date */
    const struct value *rule; /* the judge's parameters */
    struct finding *finding;  /* a pass until the judge says otherwise */
    bool has_chosen_evidence; /* if not, the whole history is cited */
};

/* `judge` is a check's: {NAME: PARAMETERS}. */
int judge_run(const struct value *judge, struct judge_input *input);
