/* Each has a row in the table in judge.c or in watcher.c. */
#pragma once

#include "kontrak/judges/judge.h"
#include "kontrak/judges/watcher.h"

/* In seconds: timers fire a little early, and clocks are read a little late. */
#define EARLINESS_ALLOWED 0.05

int judge_client(struct judge_input *input);
int judge_deliveries(struct judge_input *input);
int judge_downstream(struct judge_input *input);
int judge_gaps(struct judge_input *input);
int judge_identity(struct judge_input *input);
int judge_same_response(struct judge_input *input);
int judge_schema_lint(struct judge_input *input);
int judge_states(struct judge_input *input);
int judge_storm(struct judge_input *input);

/* A fold returns whether its rule applied to the response, or -1 once it has failed. */

/* watch_errors.c */
int watch_envelope(struct watcher *watcher, struct exchange *exchange);
int watch_mapping(struct watcher *watcher, struct exchange *exchange);
int watch_code_in_success(struct watcher *watcher, struct exchange *exchange);
int watch_retryable(struct watcher *watcher, struct exchange *exchange);

/* watch_content.c */
int watch_stack_trace(struct watcher *watcher, struct exchange *exchange);
int watch_response_schema(struct watcher *watcher, struct exchange *exchange);
int watch_echo(struct watcher *watcher, struct exchange *exchange);
/* A fold's last word: whether the body fits the schema that the contract has under `key`. */
int watch_fit(struct watcher *watcher, struct exchange *exchange, const struct value *written,
              const char *key);

/* watch_ids.c */
int watch_present(struct watcher *watcher, struct exchange *exchange);
int watch_unique(struct watcher *watcher, struct exchange *exchange);
int watch_same_id(struct watcher *watcher, struct exchange *exchange);

/* For a watcher's `memory`. A name from a response may be of any length. */
const char *watcher_key(struct arena *arena, struct bytes name);
