/* What a good caller does after a fault: it sends the same again until it has a success or a lasting error.
 */
#pragma once

#include "kontrak/runtime/caller.h"

enum recovery {
    RECOVERY_SUCCESS,
    RECOVERY_DOUBT,   /* a lasting 5xx: the work may have been done */
    RECOVERY_REFUSAL, /* a lasting 4xx, or a state in `failed`: the caller was told that nothing happened */
};

/* `last` is what its first copy got. It fails if the key stays in flight past its lease, or if a dependency
 * has an effect that a refusal denies. After a crash, it waits as long as the lease for the effects of a
 * success. */
int caller_recover(enum recovery *out, struct caller *caller, struct reply last, bool has_crashed);
