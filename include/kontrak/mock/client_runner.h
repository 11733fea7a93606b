/* Runs the contract's client once, against a server of its own that follows a script. */
#pragma once

#include "kontrak/client/intent.h"
#include "kontrak/mock/responses.h"
#include "kontrak/model/history.h"

struct play {
    const char *title; /* or NULL */
    const char *name;  /* its title, or else its responses and settings */
    /* One for each attempt, the last of them for ever: a status, `success`, `drop` or `stall`. */
    struct mock_responses responses;
    bool cycles;            /* all of them are repeated, and not the last */
    bool stalls_in_body;    /* a stall comes after half of a success */
    double asked_wait;      /* whole seconds of Retry-After; 0 leaves a 429 with 1 s and a 503 with none */
    const char *asked_text; /* stands in Retry-After instead, unless NULL */
    bool asks_by_date, asks_in_lower_case;
    bool is_east_of_utc; /* where a date that is read as local time has already passed */
    /* A 401 stands until the call has a new token, and the first request for one gets a 429. */
    bool revokes_token;
};

/* Adds the call's attempts (ROLE_ARRIVAL), the requests for tokens (ROLE_TOKEN) and then the run itself, all
 * with one `ref`. Inconclusive if the client cannot start or makes no call. */
int client_runner_play(struct history *history, struct case_context *context, struct subject client,
                       const struct play *play);
