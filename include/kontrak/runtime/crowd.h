/* Many fresh intents of one operation, each sent once, with no pace and no waiting out of a refusal. */
#pragma once

#include "kontrak/runtime/actor.h"

struct crowd {
    struct case_run *run;
    const struct intent_plan *plan;
    const char *label;
    size_t count;
    bool has_baselines, stops_at_refusal;
    const char *disguise;  /* see disguise.h */
    struct crowd *relief;  /* takes over once a request is refused */
    struct crowd *partner; /* one of its requests follows each of these */

    struct actor **actors, *refused;
    size_t sent;
    struct attempt *set_aside; /* gateway errors that may be noise */
    size_t set_aside_count;
    const struct crowd *suspect; /* an earlier one, whose errors are weighed with these */
};

/* Makes the intents, and runs their set-up. */
int crowd_prepare(struct crowd *crowd);
/* Sends up to `count` of those that are left, `width` at a time. */
int crowd_send(struct crowd *crowd, size_t count, size_t width);
/* Releases the next `count` at one instant. */
int crowd_race(struct crowd *crowd, size_t count);
/* Whether it met more gateway errors than noise is likely to bring, though too few to be sure. */
bool crowd_is_suspect(const struct crowd *crowd);
/* `width`, or less if the target has been found to cap its connections. */
size_t crowd_width(const struct crowd *crowd, size_t width);
