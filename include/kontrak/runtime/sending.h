/* Playing a `send`, a `call` or a `deliver`: its copies, in turn, side by side, polled or raced. */
#pragma once

#include "kontrak/client/request.h"
#include "kontrak/runtime/expect.h"

/* One of a step's copies. A step may be repeated a million times, so making one allocates nothing. */
struct copy {
    size_t index;
    struct outgoing outgoing;
    struct delivery delivery;
    struct scope scope; /* the step's, with ${n} */
    void *note;         /* the observer's */

    char digits[24];
    struct value name, number, variables;
    struct member member;
};

struct sending {
    struct case_run *run;
    const struct request_step *step;

    struct webhook_event *redelivered; /* the caller may set it before sending_begin() */

    /* The kind's `prepare` sets these. */
    struct actor *actor;
    struct outgoing outgoing;
    const struct scope *scope;   /* of the step's own templates */
    struct webhook_event *event; /* of a genuine delivery */
    bool reuses_key;             /* of an earlier step */
    /* Makes of `outgoing` what differs from copy to copy. May be NULL. */
    int (*shape_copy)(struct copy *copy, struct case_context *context, const struct sending *sending);
    const void *detail; /* for it */

    size_t count, sent, admitted;
    struct tally *tally;
    double stalled;  /* seconds spent on responses that were slow to judge */
    bool is_decided; /* by such a response, so that the rest are spared */
};

/* Has the step's kind prepare it. *out starts zeroed. */
int sending_begin(struct sending *out, struct case_run *run, const struct request_step *step);
/* Sends all of its copies, and judges them. */
int sending_play(struct sending *sending);
/* Both of those, as a kind's `run`. */
int sending_run(struct case_run *run, const struct step *step);

/* Releases all copies of all at one instant. `expect` is the race's own, or NULL. */
int sendings_race(struct sending *sendings, size_t count, const struct expectation *expect,
                  const struct scope *scope);
