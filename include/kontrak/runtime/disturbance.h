/* One request, or one event, whose call to a dependency is faulted, and what kontrak does during that call.
 */
#pragma once

#include "kontrak/mock/responses.h"
#include "kontrak/runtime/caller.h"

enum meanwhile {
    MEANWHILE_NOTHING, /* until the call is over, and any Retry-After; a stall, for twice `timeout` at most */
    MEANWHILE_DUPLICATES, /* the call is held while they are sent */
    MEANWHILE_HANG_UP,    /* it is held while the caller hangs up */
    MEANWHILE_CRASH,      /* it is held while `hooks.crash` runs */
    MEANWHILE_WATCH,      /* the calls are left to come for `limits.settle` */
};

struct fault {
    const char *route;
    struct mock_responses responses;
    enum meanwhile meanwhile;
};

extern const double DUPLICATE_INTERVAL;

/* How long the call is held while duplicates are sent. */
double overlap_hold(const struct value *contract, const char *route);

/* Returns once every copy that it sent has ended. *out is what the first got, which is labelled "first". */
int disturbance_play(struct reply *out, struct caller *caller, const struct fault *fault);
