/* One probe, read for one intent. */
#pragma once

#include "kontrak/client/action.h"
#include "kontrak/runtime/actor.h"

struct gauge {
    struct case_run *run;
    struct case_context *context;
    struct actor *actor;
    const struct probe *probe;
    const struct scope *scope;

    struct reading reading;
    const struct value *value; /* what a matcher is held to */
    double count;
    struct value *passed_over; /* the values that it had on its way to a goal, or NULL */
};

/* What a reading must be like. */
struct goal {
    const struct value *matcher; /* filled in; NULL if the bounds say it all */
    double least, most;
};

struct goal goal_of(const struct value *matcher);
struct goal goal_at_least(double least);

struct gauge gauge_of(struct case_run *run, struct case_context *context, struct actor *actor,
                      const struct probe *probe);
/* A probe that goes by the resource's id has nothing to ask until there is one. */
bool gauge_can_be_read(const struct gauge *gauge);
int gauge_read(struct gauge *gauge);
/* Polls for `limits.settle`, and then leaves the last reading, whatever it is. */
int gauge_await(struct gauge *gauge, const struct goal *goal);
/* Reads it, and polls again if a count has fallen below what it had shown. */
int gauge_read_past_lag(struct gauge *gauge);
/* Fails the finding unless the last reading meets the goal. */
int gauge_judge(const struct gauge *gauge, const struct goal *goal);

/* Inconclusive, since "the probe WHAT". */
int gauge_blame_probe(const struct gauge *gauge, const char *what);
/* A copy that outlives its case. It has no `run` or `context`. */
struct gauge gauge_lasting(struct arena *arena, const struct gauge *gauge);

/* Lets what the target has queued take effect: by `hooks.drain`, or for a counter by waiting. */
int gauge_let_effects_land(const struct gauge *gauge);
/* Counts the actor's effects from here on, by each probe that can be read. */
int gauges_take_baselines(struct case_run *run, struct case_context *context, struct actor *actor,
                          struct probes probes);

/* Such as "2 effects". */
const char *effects_text(struct arena *arena, double count);
