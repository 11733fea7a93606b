/* Polling `read` until a resource is as wanted, for the steps `follow` and `reach`. */
#pragma once

#include "step.h"

enum progress { PROGRESS_FAILED = -1, PROGRESS_WAITING, PROGRESS_ARRIVED, PROGRESS_MISSED };

struct pursuit {
    struct step *step;
    const struct value *goals;
    const struct value *state, *version; /* when it began */
    enum progress (*test)(const struct pursuit *pursuit, const struct entry *reading);
};

struct pursuit pursuit_of(struct step *step, const struct value *goals,
                          enum progress (*test)(const struct pursuit *, const struct entry *));
enum progress pursue(const struct pursuit *pursuit, double seconds);

/* A test: it has arrived in one of the goals, and missed them in any other final state. */
enum progress pursuit_is_in_goals(const struct pursuit *pursuit, const struct entry *reading);

/* How soon the resource settles by itself; 0 if it does not. */
double pursuit_own_time(const struct step *step);
const char *pursuit_describe(struct arena *arena, const struct value *state, const struct value *version);
/* Fails the case's finding. */
int pursuit_fall_short(struct step *step, const char *expected);

/* reach.c: calls the action, and follows the resource to its state. */
int reach_take_action(struct step *step, const char *name);
