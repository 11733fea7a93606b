/* An exchange as the result shows it. */
#pragma once

#include "kontrak/model/exchange.h"
#include "kontrak/secrets/redact.h"

/* A new, redacted item of the result's `exchanges`. `run_started` is on the monotonic clock. Among very
 * many, each shows less of a body and of its headers. */
json_t *evidence_of(const struct exchange *exchange, const struct secrets *secrets, double run_started,
                    size_t among);

/* Adds a word that a POSIX shell reads back as it is, on one line with no control character. No word can hold
 * a NUL. */
void shell_quote(struct buffer *out, struct bytes word);
