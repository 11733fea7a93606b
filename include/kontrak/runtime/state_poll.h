/* Polling `read` until a resource is as wanted. A reading that is older than one before it is passed over. */
#pragma once

#include "kontrak/runtime/actor.h"

enum progress { PROGRESS_FAILED = -1, PROGRESS_WAITING, PROGRESS_ARRIVED, PROGRESS_MISSED };

struct state_poll;
typedef enum progress state_test(const struct state_poll *poll, const struct move *reading);

struct state_poll {
    struct case_run *run;
    struct actor *actor;
    const struct value *operation;
    const struct value *goals;
    const struct value *state, *version; /* when it began */
    state_test *test;
    bool is_sparse; /* no change is expected, so a few readings will do */
};

struct state_poll state_poll_of(struct case_run *run, struct actor *actor, const struct value *goals,
                                state_test *test);
enum progress state_poll_run(const struct state_poll *poll, double seconds);

/* It has arrived in one of the goals, and missed them in any other final state. */
state_test state_is_in_goals;
/* Its state or its version is another. */
state_test state_has_changed;

/* Whether it is now in a state that it cannot have come to by itself. */
bool resource_was_moved(const struct case_run *run, const struct actor *actor, const struct value *from);
/* Whether a hurried case may go by the response that made the resource. A read that lags can take longer than
 * the resource's first state lasts. */
bool resource_needs_no_read(const struct case_run *run, const struct actor *actor);
/* Whether a read of the case has failed, or been old. */
bool resource_has_lagged(const struct case_run *run);

/* Waits for that state, or one that it leads to by itself, for `limits.settle`. */
int resource_await_state(struct case_run *run, struct actor *actor, const struct value *state);
/* Calls the action, and waits for the state that it leads to. */
int resource_take_action(struct case_run *run, struct actor *actor, const struct value *action);
/* After a request for it has failed: makes that worth another try if the resource had moved on by itself. */
int resource_excuse_failure(struct case_run *run, struct actor *actor);

/* A read that was refused as not found may only have met a replica that lags: waits until none does. */
int resource_await_replicas(struct case_run *run, const struct actor *actor, const struct exchange *refusal);

/* How soon it settles by itself; 0 if it does not. */
double resource_own_time(const struct actor *actor);
const char *resource_describe(struct arena *arena, const struct value *state, const struct value *version);
/* Fails the finding. */
int resource_fall_short(struct case_run *run, const struct actor *actor, const char *expected);
