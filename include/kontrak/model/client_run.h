/* What became of one run of a client. In a history, its move follows those of the run's arrivals. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* To back off is to wait at least min_delay before the last attempt, in so many of so many outages. */
enum { LONG_WAITS_WANTED = 3, TIMED_RUNS = 15 };

enum ending {
    ENDING_EXITED,
    ENDING_TOO_MANY_ATTEMPTS,
    ENDING_TOO_LATE,
    ENDING_CUT_SHORT, /* by max_wait or an interrupt, while it was still within its bounds */
};

struct client_run {
    size_t number;
    const char *play;   /* names what it met, in the same way in every audit */
    const char *outage; /* the title of its play, if that has one; runs that share it are timed together */
    enum ending ending;
    int exit_status;
    bool has_succeeded;
    size_t stalled_attempt; /* from 1; 0 if none was stalled */
    bool stalled_in_body;
    bool is_east_of_utc;
    double last_wait; /* before its last attempt, less what a busy machine may have added; -1 with no retry */
    bool had_secret;  /* it was given its secret, or a token */
    const char *request_id; /* of the last response to the call; NULL if that attempt got none */
    bool printed_request_id;
    const char *leak;       /* where its secret or a token showed; else NULL */
    const char *unsearched; /* what could not be searched for them; else NULL */
};
