/* What the kinds of step share. Each kind has a file, and a row in the table in stage.c. */
#pragma once

#include "kontrak/client/request.h"
#include "kontrak/steps/stage.h"

/* A named intent, and what the steps have seen of it so far. */
struct actor {
    const char *name;
    struct intent *intent;
    bool has_sent, has_succeeded;
    double first_sent;
    struct exchange *last;    /* its latest response */
    struct exchange *failure; /* the latest that was no success */
    const struct value *state, *version;
    const struct value *used_version; /* by its last update that succeeded */

    double baseline, earned, tally_at_baseline;
    double signal_mark;      /* its lines, or its counter, before it was caused */
    struct webhook **events; /* by their place in `sequence` */
    const struct webhook *latest_event;
};

struct step {
    struct stage *stage;
    struct case_context *context;
    struct actor *actor;
    const struct value *given; /* filled in, but for `send`, `expect` and `capture`; a null is left out */
    double stalled;            /* seconds spent on answers that were slow to judge */
    bool is_decided;           /* by a response that was slow to judge, so that the rest are spared */
};

int step_send(struct step *step);
int step_wait(struct step *step);
int step_wait_for(struct step *step);
int step_call(struct step *step);
int step_deliver(struct step *step);
int step_probe(struct step *step);
int step_hook(struct step *step);
int step_follow(struct step *step);
int step_reach(struct step *step);
int step_storm(struct step *step);
int step_token(struct step *step);
int step_listen(struct step *step);
int step_signal(struct step *step);
int step_log(struct step *step);
int step_run(struct step *step);

static inline const struct value *step_get(const struct step *step, const char *key)
{
    return value_get(step->given, key);
}

static inline const char *step_text(const struct step *step, const char *key)
{
    return value_text(step_get(step, key));
}

static inline const struct value *step_section(const struct step *step)
{
    return step->actor->intent->subject.section;
}

static inline size_t step_repeat(const struct step *step)
{
    return step_get(step, "repeat") ? value_size(step_get(step, "repeat")) : 1;
}

/* actor.c */

/* Makes it on first use: runs its set-up, and reads its baseline if the script counts effects. */
int actor_named(struct actor **out, struct stage *stage, const char *name);
/* A nameless one, whose set-up has run. */
int actor_new(struct actor **out, struct stage *stage, struct case_context *context, const char *tenant);
void actor_rename(struct stage *stage, struct actor *actor, const char *name);
/* The template variables `case`, `contract` and `subject`. */
struct scope stage_scope(const struct stage *stage, const struct scope *parent);

/* fan_out.c */

typedef int fan_function(struct case_context *context, size_t index, void *argument);

/* Calls `function` for each index, `width` at a time, until one returns other than 0. Fails if one did. */
int fan_out(struct case_context *context, size_t count, size_t width, fan_function *function, void *argument);

/* expect.c */

/* Applies the step's `expect`. */
int step_expect(const struct step *step, struct case_context *context, struct exchange *exchange,
                const struct scope *scope);
int step_capture(const struct step *step, struct case_context *context, struct exchange *exchange,
                 const struct scope *scope);

/* outcome.c */

struct attempt {
    const struct actor *actor;
    struct exchange *exchange;
    bool reuses_key;
};

bool attempt_is_in_flight(const struct attempt *attempt, const struct value *contract);
bool attempt_is_admitted(const struct attempt *attempt, const struct value *contract);
/* `wanted` is an outcome's name or a list of them; NULL takes anything. */
bool attempt_gets(const struct attempt *attempt, const struct value *wanted, const struct value *contract);
/* Fails the case's finding, with what was wanted and what came. */
int attempt_fail(struct case_context *context, const struct attempt *attempt, const struct value *wanted);

/* call.c */

/* The operation's `request`, with the intent's key. */
struct outgoing call_plain(const struct actor *actor);
/* Lets the actor learn from the response. The stage holds the exchange from here on. */
struct entry call_absorb(struct stage *stage, struct actor *actor, const struct attempt *attempt);
/* One `read`, which is recorded if it shows something new. */
int call_read(struct entry *out, struct step *step);

/* follow.c */

/* Whether the resource is no longer as the actor last saw it. */
int follow_has_moved(bool *out, struct step *step, double seconds);

/* probe.c */

/* Counts effects from here on. */
int probe_take_baseline(struct stage *stage, struct case_context *context, struct actor *actor);
void probe_earn(struct stage *stage, struct actor *actor, double effects);
/* Waits for the events so far to show, for `settle` at most, then takes a baseline. */
int probe_await_events(struct step *step, size_t count);

/* hook.c */

/* Does nothing if the contract has no such hook. */
int hook_run(struct step *step, const char *name);
