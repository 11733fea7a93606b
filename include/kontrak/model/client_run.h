/* What became of one run of a client. In a history, its move follows those of the run's arrivals. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum ending {
    ENDING_EXITED,
    ENDING_TOO_MANY_ATTEMPTS,
    ENDING_TOO_LATE,
    ENDING_CUT_SHORT, /* by max_wait or an interrupt, while it was still within its bounds */
};

struct client_run {
    size_t number;
    enum ending ending;
    int exit_status;
    bool has_succeeded;
    const char *request_id; /* of the last response to the call; NULL if that attempt got none */
    bool printed_request_id;
    const char *leak;       /* where its secret or a token showed; else NULL */
    const char *unsearched; /* what could not be searched for them; else NULL */
};
