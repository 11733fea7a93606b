/* The responses that a check scripts for a role of the mock server. */
#pragma once

#include "kontrak/io/incoming.h"

/* Each is a bit, so that a role can name those that it plays. */
enum mock_kind {
    MOCK_OK = 1 << 0,     /* `ok` or `success`: the role's usual response */
    MOCK_STATUS = 1 << 1, /* a number */
    MOCK_DROP = 1 << 2,   /* a closed connection */
    MOCK_STALL = 1 << 3,  /* nothing, until the caller hangs up or the call is released */
    MOCK_LOST = 1 << 4,   /* a closed connection, though the call took effect */
    MOCK_DELAY = 1 << 5,  /* {delay: DURATION}: the usual response, that much later */
    MOCK_FOR_CLIENT = MOCK_OK | MOCK_STATUS | MOCK_DROP | MOCK_STALL,
    MOCK_ANY = MOCK_FOR_CLIENT | MOCK_LOST | MOCK_DELAY,
};

struct mock_response {
    enum mock_kind kind;
    int status;   /* of MOCK_STATUS */
    double delay; /* of MOCK_DELAY, in seconds */
};

struct mock_responses {
    struct mock_response *items;
    size_t count;
};

/* From a list such as [503, drop, ok], of the `allowed` kinds only. */
int mock_responses_parse(struct mock_responses *out, struct arena *arena, const struct value *list,
                         unsigned allowed, struct error *err);

/* For an attempt, counted from 0. The last one repeats; with none at all, the call is dropped. */
struct mock_response mock_responses_at(const struct mock_responses *responses, size_t attempt);

/* Ends the call as scripted, which may take a wait. The arrival already has the role's usual response, or
 * the headers and the body that go with the scripted status. */
void mock_response_send(struct incoming *call, struct mock_response response);
