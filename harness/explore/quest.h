/* What the search has seen of one subject. */
#pragma once

#include "generator.h"
#include "trial.h"

/* By one rule. */
struct score {
    size_t judged, unjudged;
    bool lacks_probe;       /* see struct ruling */
    struct finding doubt;   /* why the latest was unjudged; its arena is as a discovery's */
    bool is_blocked;        /* by the control, and `doubt` says how */
    const char *blind_spot; /* moves that timed out twice, which `doubt` then shows; in its arena */
    struct discovery discovery;
};

struct quest {
    const struct search_subject *subject;
    struct generator *generator;
    size_t histories, pairs;
    size_t unjudged_in_a_row;
    bool is_over; /* before its time, since nothing could be judged */
    struct score scores[RULE_COUNT];
};

/* verdicts.c: gives the subject's findings their verdicts, and the search its checks. */
void quest_conclude(const struct quest *quest, struct search *search, const struct search_ground *ground);
