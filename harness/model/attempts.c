#include "kontrak/model/attempts.h"

#include "kontrak/model/setting.h"

#include <string.h>

/* A schedule that fills `within` exactly runs over it by the time that its attempts take. */
static const double spare_seconds = 0.25, spare_share = 0.02;

static bool is_of_event(const struct move *move, const char *event)
{
    return move->exchange && move->exchange->attempt > 0 && strcmp(move->ref, event) == 0;
}

const struct move *attempt_before(const struct history *history, const struct move *attempt)
{
    for (const struct move *move = attempt; move > history->moves;)
        if (is_of_event(--move, attempt->ref))
            return move;
    return NULL;
}

double attempt_age(const struct history *history, const struct move *attempt)
{
    FOR_MOVES (move, history)
        if (is_of_event(move, attempt->ref))
            return attempt->started - move->started;
    return 0;
}

bool attempt_is_overdue(const struct history *history, const struct move *attempt, const struct value *retry)
{
    const struct value *within = value_get(retry, "within");

    return setting_is_stated(within) &&
           attempt_age(history, attempt) > value_seconds(within) * (1 + spare_share) + spare_seconds;
}
