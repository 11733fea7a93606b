/* Calling a sender's operation, and waiting for the deliveries that it causes. */
#pragma once

#include "kontrak/mock/inbox.h"
#include "kontrak/runtime/actor.h"

/* For one intent. */
struct listening {
    struct case_run *run;
    struct actor *actor;
    struct mailbox *mailbox;
    const struct value *edits; /* of the request; a refusal, or no event, then skips the case */
    struct exchange *response; /* the operation's, once it has succeeded */
    double called;             /* when the call ended */
};

/* Of that many calls, each with an intent of its own. */
void listening_traits(struct traits *traits, const struct step *step, size_t calls);

struct listening listening_open(struct case_run *run, struct actor *actor, struct mock_responses responses);
int listening_call(struct listening *listening);

/* Until the inbox has news. False once the monotonic clock is at `deadline`, or on an interrupt. */
bool listening_wait(const struct listening *listening, double deadline);
/* For `retry.within` after the call. It fails if no event comes. */
int listening_await_event(const struct listening *listening);
/* Until the first event has had that many attempts, or for `retry.within` after `since`. False if it has not.
 */
bool listening_await_attempts(const struct listening *listening, size_t count, double since);

/* Adds the deliveries to the case's history. It is inconclusive if the watch missed some. */
int listening_record(const struct listening *listening, bool first_event_only);
