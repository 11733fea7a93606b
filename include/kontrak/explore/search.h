/* Making random histories, judging each, and shrinking those that break a rule. */
#pragma once

#include "kontrak/explore/journal.h"

#include <stdint.h>

/* One operation, or the receiver alone. */
struct search_subject {
    struct subject subject;
    struct finding
        *findings[RULE_COUNT]; /* where its verdicts go; NULL for a rule that is not to be judged */
};

struct search {
    /* From the command line. */
    double seconds;
    uint64_t seed;
    const char *saves_to; /* only to be named; may be NULL */
    size_t shard;         /* each has seeds of its own */

    /* How it stands, for the live line. */
    double began;
    size_t histories, unjudged, pairs, broken_rules;
    bool is_shrinking;

    struct value *checks; /* in the end: a list, with one for each broken rule */
};

/* What the engine lends it. `checks` lives in the compiler's arena. */
struct search_ground {
    struct run *run;
    struct common_ground *common;
    const struct compiler *compiler;
    struct search_subject *subjects;
    size_t subject_count;
};

void search_run(struct search *search, const struct search_ground *ground);

/* Makes the finding a skip, and fails, if no history of that subject could be judged by the rule. */
int search_check_needs(struct finding *finding, const struct contract *contract, struct subject subject,
                       enum rule rule);
/* A check with every kind of move that the subject's histories have. Its traits stand for theirs. */
const struct value *search_sample(struct arena *arena, const struct contract *contract,
                                  struct subject subject);
