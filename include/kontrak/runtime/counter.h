/* A probe that counts every intent's effects together. Each intent's share is worked out from what the others
 * have earned. */
#pragma once

#include "kontrak/runtime/actor.h"

struct counter {
    const struct value *request;
    double earned;
    double lag; /* the longest that an effect took to show; 0 until one has */
    bool is_known_still, moves_by_itself;
    struct claim *claim; /* the latest, which alone is read again */
};

/* Probes that are written alike share one. */
struct counter *counter_of(struct case_run *run, const struct probe *probe);
/* The actor has caused so many effects on each of the probes. */
void counters_earn(struct case_run *run, struct actor *actor, struct probes probes, double effects);

/* The actor's for that probe, which starts at zero. */
struct baseline *baseline_of(struct actor *actor, const struct probe *probe);
