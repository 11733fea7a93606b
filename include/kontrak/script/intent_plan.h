/* An intent as its case's steps use it. A name that is used with two operations has a plan for each. */
#pragma once

#include "kontrak/script/probe.h"

struct intent_plan {
    size_t number; /* among its case's */
    const char *name;
    struct subject subject; /* an operation, the receiver, or nothing */
    const char *as;
    size_t key_length; /* 0 for the usual */
    const struct intent_plan *ref_of, *key_of;
    bool has_near_key; /* that of `key_of`, but for the last character */

    struct probes effects, event_effects; /* the operation's, and the receiver's */
    bool counts_effects, counts_event_effects;
    double copies; /* of its request, or of its events */
    bool is_made;  /* a step so far has made its resource */
    bool has_deliveries, begins_with_event;
    size_t step_count;
    const struct value *needs_company; /* the argument of a step that means nothing if it is the only one */
    size_t used_at;                    /* the latest step so far that acts on it; 0 if none does */
};
