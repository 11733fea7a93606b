/* A compiled step, and the kinds that there are. Each kind is a file of harness/steps. */
#pragma once

#include "kontrak/script/intent_plan.h"
#include "kontrak/script/traits.h"

struct step_source;
struct case_run;
struct sending;

struct step_key {
    const char *name;
    const char *shape; /* in scenarios/shapes/ */
    const char *doc;   /* for editors; NULL for a key that only built-in checks may have */
};

/* What the failure of a built-in check's step means. */
enum otherwise { OTHERWISE_FAIL, OTHERWISE_INCONCLUSIVE, OTHERWISE_STOP, OTHERWISE_SKIP };

/* The first member of each kind's own struct. */
struct step {
    const struct step_kind *kind;
    const struct intent_plan *intent; /* NULL if it acts on none */
    const char *label;                /* for its exchanges */
    const char *says;                 /* the message if it fails */
    const char *fix;                  /* and the advice, in place of the check's own */
    const char *lacks;                /* and the key to add, if that makes it a skip */
    enum otherwise otherwise;
    bool asserts;
    bool can_fail_check;           /* in `finally`, where a plain step's failure is only a note */
    bool has_members;              /* which may act on other intents */
    bool needs_id;                 /* of its intent's resource */
    const struct value *variables; /* in `finally`, a list of the captures that it uses */
};

struct steps {
    const struct step **items;
    size_t count;
};

struct step_kind {
    const struct step_key *keys;        /* the verb first; the last has no name */
    const struct step_key *shared_keys; /* more, or NULL */
    size_t size;                        /* of its struct */
    const char *activity;               /* for the progress line */
    bool has_no_intent;
    bool only_reads; /* it changes nothing that a probe counts */

    /* Takes the keys from the source. One that it leaves there is refused. */
    void (*parse)(struct step *step, struct step_source *source);
    void (*traits)(struct traits *traits, const struct step *step);
    int (*run)(struct case_run *run, const struct step *step);
    /* Only for a `struct request_step`, which may stand in a race: does all that comes before the sending. */
    int (*prepare)(struct sending *sending);
};

static inline const char *step_verb(const struct step_kind *kind)
{
    return kind->keys[0].name;
}

/* A number or a duration. */
struct quantity {
    bool is_given;
    double value;
    const struct value *late; /* in its place, a template that only the run can fill in */
};
