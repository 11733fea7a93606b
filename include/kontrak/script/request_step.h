/* What `send`, `call` and `deliver` have in common: their copies, and what the responses must be like. */
#pragma once

#include "kontrak/script/source.h"

/* The contract's outcomes, and then those that only built-in checks name. */
enum outcome {
    OUTCOME_SUCCESS,
    OUTCOME_REPLAY,
    OUTCOME_IN_FLIGHT,
    OUTCOME_MISMATCH,
    OUTCOME_MISSING,
    OUTCOME_LIMITED,
    OUTCOME_MALFORMED,
    OUTCOME_INVALID,
    OUTCOME_UNAUTHENTICATED,
    OUTCOME_FORBIDDEN,
    OUTCOME_NOT_FOUND,
    OUTCOME_CONFLICT,
    OUTCOME_ANY,
    OUTCOME_REFUSED,      /* a 4xx, or another error below 500, that is not throttling */
    OUTCOME_FAILURE,      /* anything but a success or a replay */
    OUTCOME_SAME_FAILURE, /* the status that the intent's last failure had */
    OUTCOME_COUNT,
};

/* A set of them. */
#define OUTCOMES(outcome) (1U << (outcome))
#define OUTCOMES_ADMITTED (OUTCOMES(OUTCOME_SUCCESS) | OUTCOMES(OUTCOME_REPLAY))

const char *outcome_name(enum outcome outcome);

struct tally_rule {
    const struct value *name; /* a status or a class, unless `outcomes` has one */
    unsigned outcomes;
    const struct value *matcher;
};

struct expectation {
    bool is_given;
    bool is_implied;              /* the step has no `expect`, and must succeed */
    bool names_status;            /* by a status, an outcome or a tally */
    const struct value *matchers; /* for the status, headers and body; NULL if there are none */
    bool has_templates;
    unsigned outcomes;
    struct tally_rule *tally;
    size_t tally_count;

    bool names_throttling; /* 429 or `limited` */
    bool names_4xx;
};

struct request_step {
    struct step step;
    struct quantity repeat, concurrency, until, hold, hangup;
    bool is_together, is_in_race;
    bool is_raw;   /* a throttled response is the response */
    bool is_storm; /* and there are enough copies to cause one */
    struct expectation expect;
    const struct value *captures;
};

extern const struct step_key request_step_keys[];

/* Takes those keys. `must_succeed` holds for a step that has no `expect`. */
void request_step_parse(struct request_step *step, struct step_source *source, bool must_succeed);
/* Takes the step's `expect`. */
struct expectation expectation_parse(struct step_source *source);
/* Lets the step see throttling if `expect`, its own or its race's, names that for so many copies. */
void request_step_meet_throttling(struct request_step *step, const struct expectation *expect, double copies,
                                  struct step_source *source);

/* The most that it sends, polls aside. */
double request_step_copies(const struct request_step *step, const struct contract *contract);
/* What polling and storming add to the traits of those copies of `request`. */
void request_step_traits(struct traits *traits, const struct request_step *step, const struct value *request);
