/* Holding responses to a step's `expect`, and taking its `capture`. */
#pragma once

#include "kontrak/runtime/outcome.h"

/* All of it but the tally. Ask before the actor has absorbed the response. */
int expectation_check(const struct expectation *expect, struct case_context *context,
                      const struct attempt *attempt, const struct scope *scope);

/* How many responses fit each rule of a tally. */
struct tally {
    const struct expectation *expect;
    size_t *counts;
    size_t by_status[600];
};

/* NULL if the expectation has none; the other two take that. */
struct tally *tally_new(struct arena *arena, const struct expectation *expect);
void tally_add(struct tally *tally, const struct attempt *attempt, const struct value *contract);
int tally_check(const struct tally *tally, struct case_context *context, const struct scope *scope);

/* Takes what it can even once the finding has failed, so that `finally` can remove what the response names.
 */
int captures_take(struct case_run *run, struct case_context *context, const struct value *captures,
                  struct exchange *exchange, const struct scope *scope);

/* Fills in one that had to wait for the run. *out is left as it is if it was not given. */
int quantity_get(double *out, struct case_context *context, struct quantity quantity,
                 const struct scope *scope);

/* Whether a 502, 503 or 504 is among what it asks for. */
bool expectation_takes_gateway_error(const struct expectation *expect);
