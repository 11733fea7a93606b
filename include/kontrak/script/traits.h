/* What playing some steps involves. The plan goes by this alone, for --dry-run, the --allow flags and the
 * schedule. */
#pragma once

#include "kontrak/script/intent_plan.h"

struct traits {
    const struct contract *contract;

    double requests; /* when nothing has to be asked twice */
    double polled;   /* those of them that are asked again until something shows */
    double writes;   /* those that may make a resource */

    const struct value *command; /* the first program that it may start */
    bool storms;
    bool storms_elsewhere; /* at an address that is not loopback */
    bool runs_alone;       /* other traffic would blur it, or it other traffic */
    bool keeps_time;       /* it measures gaps or rates */
    bool listens, delivers, reads_log;
    bool meets_dependencies; /* it counts or scripts their calls */
};

/* A request or a command of the contract, so many times. NULL, and a list of them, are taken too. */
void traits_act(struct traits *traits, const struct value *action, double count);
/* The same, for one that is asked again until something shows. */
void traits_poll(struct traits *traits, const struct value *action, double count);
/* Credentials may come from a command. */
void traits_identity(struct traits *traits, const char *name);
/* The set-up of so many intents, and their baselines. */
void traits_intents(struct traits *traits, const struct intent_plan *intent, double count);
/* The operation's request so many times, with the clean-up of what it makes. */
void traits_calls(struct traits *traits, const struct value *operation, double count);
/* Each action of the operation, and the read that follows it. */
void traits_actions(struct traits *traits, const struct value *operation);
void traits_events(struct traits *traits, double count);
/* Waiting for what the probes show. */
void traits_probes(struct traits *traits, struct probes probes);
/* One more ordinary request of the intent's kind, until its effect shows. */
void traits_sentinel(struct traits *traits, const struct intent_plan *intent, struct probes probes);
/* `request` has a `path` or a `url`. */
void traits_storm(struct traits *traits, const struct value *request);

/* With `times` 0, it takes over all but the counts. */
void traits_add(struct traits *sum, const struct traits *part, double times);
