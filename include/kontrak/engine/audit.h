/* Carrying out a plan. */
#pragma once

#include "kontrak/engine/plan.h"

#include <jansson.h>

struct audit_settings {
    bool is_strict;
    /* Called a few times a second. May be NULL. */
    void (*show_progress)(size_t done, size_t total, const char *activity);
    /* Sees each exchange once it is over, as redacted JSON. May be NULL. */
    void (*show_exchange)(const json_t *exchange);
};

/* On success the caller owns *result, the redacted JSON result. It fails only before anything is sent.
 * SIGINT and SIGTERM end the checks early; a second one ends the process. */
int audit_run(json_t **result, struct plan *plan, const struct audit_settings *settings, struct error *err);
