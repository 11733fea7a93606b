/* Judging a case's calls and deliveries as one history, by the explorer's rules. */
#pragma once

#include "kontrak/runtime/case_run.h"

enum rule { RULE_KEYS, RULE_EFFECTS, RULE_STATES, RULE_INVARIANTS, RULE_COUNT };

#define ALL_RULES (RULE_BIT(RULE_COUNT) - 1)
#define RULE_BIT(rule) (1U << (rule))

/* The id of its check, such as explore.keys. */
const char *rule_id(enum rule rule);

/* What a history came to, by one rule. It is a skip if there was nothing to judge. */
struct ruling {
    enum verdict verdict;
    bool is_definite; /* no later reading can undo the failure */
    bool lacks_probe; /* it passed without one that counts for all intents together */
    const char *message, *expected, *actual, *fix;
    struct exchange *decisive;
};

struct journal;

/* Call it before the case is played. The journal lives in the case's arena. Given `hasty` rules, it waits for
 * no others, and ends at a definite failure of one. With none, it judges all in full. */
struct journal *journal_attach(struct case_run *run, unsigned hasty);

/* Once the case has been played. */
const struct ruling *journal_ruling(const struct journal *journal, enum rule rule);
/* Gives the finding that ruling, with the timeline and the exchange that decided it. */
void journal_report(struct finding *finding, const struct journal *journal, enum rule rule);
/* Makes the worst ruling the case's own finding, unless a step has failed. */
void journal_conclude(struct journal *journal);
