/* Where one case of a check runs its steps. */
#pragma once

#include "kontrak/client/intent.h"
#include "kontrak/model/recording.h"

struct stage;

/* How many effects a subject's intents have earned, for a probe that counts them all together. */
/* A storm is this many times the limit, and then a few requests whose effects can be counted. */
enum { STORM_FACTOR = 4, STORM_CANDIDATES = 8 };

struct tally {
    const struct value *section;
    double earned;
    double lag; /* the longest that an effect took to show; 0 until one has */
};

/* What the engine offers to every stage of a run. */
struct host {
    /* Sees a genuine intent through that starts after this call. */
    int (*witness)(struct stage *stage);
    struct tally *tallies;
    size_t tally_count;
};

struct stage {
    struct case_context context;
    struct host *host;
    const struct value *script; /* a check or a recording */
    bool is_plain_scenario;     /* in the public language, where `case` and the like are free names */
    struct subject subject;
    const struct value *the_case;
    const char **activity; /* what it is busy with, for the progress line */
    struct recording recording;
    struct actor **actors;
    size_t actor_count;
};

/* Runs `steps` until one fails, then `finally`. The outcome is in the case's finding. */
void stage_play(struct stage *stage);

/* Whether a step of the script has the key, with that value unless it is NULL. */
bool script_has_step(const struct value *script, const char *key, const char *value);

/* The probe that `probe: name` reads in a subject's section, or NULL. */
const struct value *probe_named(const struct value *section, const char *name);
