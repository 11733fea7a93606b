/* An intent in a case, and what the steps have seen of it so far. */
#pragma once

#include "kontrak/client/webhook.h"
#include "kontrak/runtime/case_run.h"

/* Where a probe of effects stood when the intent began. */
struct baseline {
    const struct value *request;
    double value;
    double highest;          /* count that it has shown since */
    double earned_by_others; /* of a counter: its `earned` then, and what this intent has earned since */
};

struct webhook_event {
    struct webhook *webhook;
    const struct webhook *as_sent; /* with the `vars` of its latest genuine delivery */
    bool is_unacknowledged;
};

struct actor {
    const struct intent_plan *plan;
    struct intent *intent;
    const struct intent *owner; /* the same, as the identity that made its resource */
    bool is_set_up, has_sent, has_succeeded, has_resource, is_last_event_accepted;
    double began, first_sent, last_acted;
    size_t resources, accepted_events;
    const struct value *first_name; /* the id or the Location of the first of those resources */
    bool was_refused;               /* so whatever that request made has an id that was never seen */
    bool is_unanswered;             /* the same, unless a later copy shows that its key was known */

    struct exchange *last; /* its latest response */
    bool was_last_admitted;
    int failure_status;                  /* of the latest that was no success */
    const struct value *state, *version; /* as `request` or `read` last showed them */
    const struct value *previous_version;

    struct account *account; /* of its calls to dependencies; NULL if the contract has none */
    struct baseline *baselines;
    size_t baseline_count;
    double signal_mark; /* its lines, or its counter, before the signal was caused */

    struct webhook_event *events; /* by their place in `sequence`; NULL until the first */
    const struct webhook *latest_event;
};

/* One response, as it is judged. */
struct attempt {
    struct actor *actor;
    struct exchange *exchange;
    bool reuses_key;             /* another copy has been sent, or is on its way */
    bool follows_first_copy;     /* and that one is known to have come first */
    struct webhook_event *event; /* of a genuine delivery */
};

/* It has its `ref` and its key, and nothing has been sent for it. */
struct actor *actor_blank(struct case_run *run, const struct intent_plan *plan);

/* Tells its account the ids that the actor has so far. */
void actor_mark_calls(const struct actor *actor);

/* Lets the actor learn from the response. The move is the caller's to add to the history. */
struct move actor_absorb(struct case_run *run, const struct attempt *attempt);

/* The shortest time that the operation's request has taken to succeed in this run; 0 if it has not. */
double operation_usual_time(const struct case_run *run, const struct value *operation);

/* The variables, which may still grow, in front of `parent`. */
const struct scope *scope_with(struct arena *arena, const struct scope *parent,
                               const struct value *variables);
/* Where the templates of its probes look for names. */
const struct scope *actor_probe_scope(const struct actor *actor, const struct probe *probe);
/* The same for a step's own templates: captures, then the case, then `inner`. It lives as long as the case.
 */
const struct scope *actor_step_scope(struct case_run *run, const struct actor *actor,
                                     const struct scope *inner);
