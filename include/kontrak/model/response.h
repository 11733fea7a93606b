/* Reading a response the way the contract says to. */
#pragma once

#include "kontrak/data/jsonpath.h"
#include "kontrak/model/exchange.h"
#include "kontrak/model/matcher.h"

/* The value at a location, or at the first of a list of them that has one. NULL for none, and for a null. */
const struct value *location_read(struct arena *arena, const struct value *location,
                                  const struct message *message, const struct value *body);
/* The same in an exchange's response. The value lives as long as the exchange. */
const struct value *response_read(struct exchange *exchange, const struct value *location);
/* The same in the request of an arrival. */
const struct value *arrival_read(struct exchange *arrival, const struct value *location);
/* The matches in the response's body. NULL if it is not JSON, or is left `unread`. */
const struct value *response_select(struct exchange *exchange, const struct jsonpath *path);
/* The first group of each match of a location's `regex`. NULL if the response is left `unread`. */
const struct value *response_matches(struct arena *arena, struct exchange *exchange,
                                     const struct value *location);
const char *location_describe(struct arena *arena, const struct value *location);

/* `statuses` is a status, a class such as 4xx, or a list of those. */
bool status_matches(const struct value *statuses, int status);
const char *statuses_describe(struct arena *arena, const struct value *statuses);

struct mismatch {
    const char *what, *expected, *actual;
};

/* `expect` has a scenario's `status`, `headers`, `json` and `body`, filled in. */
enum match response_meets(struct mismatch *out, struct exchange *exchange, const struct value *expect);

/* `contract` is its root. An outcome that is NULL matches nothing. */
bool response_is(struct exchange *exchange, const struct value *outcome, const struct value *contract);
bool response_is_error(struct exchange *exchange, const struct value *contract);
/* A 429, or the contract's `limited`. */
bool response_is_throttled(struct exchange *exchange, const struct value *contract);

const char *outcome_describe(struct arena *arena, const struct value *outcome);
/* Its status and error code, or why there was no response. */
const char *response_describe(struct arena *arena, struct exchange *exchange, const struct value *contract);

/* From a Link header, as in RFC 8288: <URL>; rel="next", among other links. NULL if it has none. */
const char *link_to_next_page(struct arena *arena, const char *header);

/* Its Date header, as Unix time. False if there is no valid one. */
bool response_date(double *unix_time, struct exchange *exchange);

/* The seconds that Retry-After asks for. False if it is absent, or neither digits nor an HTTP date. */
bool response_retry_after(double *seconds, struct exchange *exchange);
