/* Playing one plot, on a fresh resource, as a check with `history`. */
#pragma once

#include "kontrak/explore/search.h"
#include "plot.h"

struct trial {
    struct case_run run;
    struct journal *journal; /* NULL if its steps did not compile */
    const char *activity;
    double seconds;
    bool is_second; /* of a plot whose first trial met the same trouble */
};

/* A broken rule, and the shortest history that is known to break it. */
struct discovery {
    enum rule rule;
    struct plot plot;
    struct finding finding; /* in an arena of its own, which is NULL until there is one */
    double seconds;         /* that it took to play */
    bool rests_on_gateway;
    size_t rounds; /* that it needs to fail reliably */
};

/* `round` varies how a race is released. *out must stay where it is until trial_end(). */
void trial_play(struct trial *out, const struct search_ground *ground, const struct plot *plot, size_t round,
                unsigned hasty);
enum verdict trial_verdict(const struct trial *trial, enum rule rule);
/* Whether it broke the rule by a gateway's error, as an outage or a full queue would make it. */
bool trial_rests_on_gateway(const struct trial *trial, enum rule rule);
/* Whether the rule is unjudged since a request timed out. */
bool trial_has_timed_out(const struct trial *trial, enum rule rule);
/* Replaces the finding, and its arena, with the trial's by that rule. */
void trial_report(struct finding *finding, const struct trial *trial, enum rule rule);
/* Cleans up what it made. */
void trial_end(struct trial *trial);

/* Whether the budget has room for so many more, with their clean-up. */
bool trials_are_affordable(const struct run *run, size_t count);

/* Keeps the trial if it breaks the rule, and its plot is as simple as the discovery's. */
void discovery_offer(struct discovery *discovery, const struct trial *trial, const struct plot *plot);
/* Makes it as simple as it can by the deadline, with so many trials at a time, and sets its `rounds`. */
void discovery_shrink(struct discovery *discovery, const struct search_ground *ground, size_t width,
                      double deadline);
