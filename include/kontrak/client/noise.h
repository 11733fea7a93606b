/* Background noise: a gateway error that does not come back. A request that leaves no trace is sent again
 * here. For any other, its case is played again: see runtime/repeats.h. */
#pragma once

#include "kontrak/client/request.h"

/* What the requests of one step met. */
struct step_noise {
    bool judges_errors;   /* they have come back too often to be noise */
    bool expects_errors;  /* the step's own `expect` took one in an earlier try as well */
    bool takes_errors;    /* it takes any response, and they came back more often than noise would */
    size_t doubtful;      /* errors that it took before that was known */
    size_t sent, errors;  /* of the requests whose errors only a repeat of the case can tell from noise */
    size_t in_flight;     /* beside the latest of those errors */
    bool was_turned_away; /* perhaps by a cap on connections */
    bool goes_alone;      /* so in earlier tries, and kontrak's other requests must not be the cause */
    bool is_users;
    bool has_met;      /* any, even one that was simply sent again */
    bool is_cut_short; /* by an error, so that the case has no verdict */
    bool was_expected; /* the step took an error that may not have been the one that it provoked */
    bool is_in_doubt;  /* so, or a hook or a set-up may have run twice: a failure must come back */
    bool hides_winner; /* a copy of a race got an error, and may yet have been the one that acted */
};

struct noise *noise_new(struct arena *arena);

/* Whether the request is sent again at once after a gateway error, since that can change no verdict. */
bool noise_leaves_no_trace(const struct outgoing *outgoing, const struct exchange *exchange);

/* Sets the exchange's `is_noise` and `is_unwatched`, before any watcher sees it. */
void noise_see(struct case_context *context, const struct outgoing *outgoing, struct exchange *exchange,
               bool is_last_send);

/* Whether a cap on connections would respond so: with a reset, or with a 503 that is not the API's own. */
bool noise_may_be_cap(const struct run *run, struct exchange *exchange);

/* A copy in a user's own race that got a proxy's 503 page. No burst under other keys may be there to tell
 * whether that was load. */
bool noise_shut_out_of_race(const struct case_context *context, struct exchange *exchange);

/* So many errors did not come back. */
void noise_count(struct run *run, size_t errors, size_t in_flight);

/* How likely the run's noise alone is to hit at least `errors` of `sent` requests. */
double noise_chance(const struct run *run, size_t errors, size_t sent);
bool noise_explains(const struct run *run, size_t errors, size_t sent);

/* Too much of it for a check that met any to be trusted. */
bool noise_is_heavy(const struct run *run);
void noise_note(struct run *run);
