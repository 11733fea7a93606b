/* The system under audit, and what all checks share on the way to it. */
#pragma once

#include "kontrak/contract/contract.h"
#include "kontrak/io/http.h"
#include "kontrak/io/listener.h"
#include "kontrak/io/task.h"
#include "kontrak/io/url.h"
#include "kontrak/model/finding.h"
#include "kontrak/secrets/redact.h"

struct limits {
    double timeout, settle, quiet, max_wait;
    size_t max_requests;
    size_t planned_requests; /* about as many as the run needs */
};

/* How far a clock of the target is ahead of kontrak's; see target_clock.h. */
struct skew {
    double seconds;
    double set_at; /* monotonic; 0 if it was never off */
    bool is_confirmed, is_disowned;
};

struct run {
    struct arena *arena;
    const struct value *contract;
    const struct scope *variables;
    struct limits limits;
    const char *base_url; /* with no final slash; NULL if there is none */
    struct origin origin;
    const char **replicas; /* like base_url */
    size_t replica_count, next_replica;
    const struct signature *receiver_signature, *sender_signature;
    const char *callback_url; /* set if the listener is open */
    struct listener_trouble listener_trouble;
    bool may_execute;

    struct secrets *secrets;     /* all that no output may hold */
    struct secrets *credentials; /* those of them that kontrak authenticates with */
    struct secrets *guarded;     /* those, and the signing secrets */
    struct value *notes;         /* sentences about the run as a whole */

    /* Each sees an exchange once it is over: `observe` the requests sent, `show` also all else. */
    void (*observe)(struct exchange *exchange, void *observer);
    void (*show)(struct exchange *exchange, void *observer);
    void *observer;

    struct http_client *http;
    struct semaphore commands;
    struct semaphore client_starts;
    size_t fanned_out; /* tasks that steps have spawned */
    struct waiters fan_ended;
    size_t exchange_count, sent, client_runs;
    size_t writes;   /* of those sent, the ones that may have had an effect */
    size_t reserved; /* requests kept back from max_requests for clean-up */
    double last_response_at;
    struct skew base_skew, receiver_skew;
    double dated_at; /* when base_url's Date was last read */
    bool has_dated_delivery, is_skew_noted;
    bool has_responded;
    double exchange_bytes; /* what one of the larger recent exchanges holds */
    struct flow *flow;
    struct noise *noise;
    struct pace *pace;
    struct throttle *throttle;
    struct identities *identities;
    struct leftovers *leftovers;
    struct learning *learning;
    struct provider *provider;
    struct inbox *inbox;
    struct dependencies *dependencies; /* NULL if the contract has none */
    struct target_log *log;
};

/* A request whose response, if any, could not show whether its credentials still worked. */
struct blind_send {
    const struct identity *identity;
    double started, finished;
};

/* One thread of traffic, such as a case of a check. Whatever stops it is left in its finding. */
struct case_context {
    struct run *run;
    struct arena *arena;
    struct finding finding;
    double excused;           /* time spent on throttling and pacing, which counts against no deadline */
    struct step_noise *noise; /* of the step that is being played; NULL if the case will not be repeated */
    struct blind_send blind_send; /* the latest */
};

/* Call it inside a task. It opens the listener if the contract needs one, and sends nothing. */
int run_open(struct run **out, struct arena *arena, const struct contract *contract, struct secrets *secrets,
             struct error *err);
/* Adds it to `secrets`, `credentials` and `guarded`. */
void run_add_credential(struct run *run, struct bytes credential);
/* Its key becomes a secret. A NULL section leaves *out as it is. */
int run_load_signature(const struct signature **out, struct run *run, const struct value *section,
                       struct error *err);
void run_note(struct run *run, const char *format, ...) PRINTF_LIKE(2, 3);
/* `run` is untyped so that a listener can call this. */
void run_show(struct exchange *exchange, void *run);
/* Gives the exchange its id. */
void run_number(struct run *run, struct exchange *exchange);

/* The caller frees its arena. */
struct case_context case_context_new(struct run *run);
/* The monotonic clock, less the time excused. */
double case_clock(const struct case_context *context);
int case_sleep(struct case_context *context, double seconds);
/* Until nothing has been sent for the rate limit's window. */
int case_await_idle_window(struct case_context *context);
int case_interrupted(struct case_context *context);

/* Asking again and again, less often as time goes by. */
struct polling {
    struct case_context *context;
    double deadline, pause, longest_pause;
    bool is_cut_short;
    double stalled_before; /* tasks_stalled() when the latest poll began */
    bool is_overtime;
};

/* It lasts for `max_wait` at most. */
struct polling polling_start(struct case_context *context, double seconds);
/* Pauses, and is true if there is time to ask again. The last pause ends at the deadline. */
bool polling_goes_on(struct polling *polling);
/* Once it is over: inconclusive unless it really ran for all of its time. */
int polling_ran_in_full(struct polling *polling);
