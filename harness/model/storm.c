#include "kontrak/model/storm.h"

#include "kontrak/model/response.h"

#include <math.h>

static double window_of(const struct value *contract)
{
    return value_seconds(value_at(contract, "rate_limit.window"));
}

static size_t limit_of(const struct value *contract)
{
    return value_size(value_at(contract, "rate_limit.limit"));
}

static size_t refilled_in(double seconds, const struct value *contract)
{
    return (size_t)((double)limit_of(contract) * seconds / window_of(contract));
}

bool storm_is_limited(const struct move *move, const struct value *contract)
{
    return response_is(move->exchange, value_at(contract, "rate_limit.limited"), contract);
}

struct census storm_count(const struct history *history, const char *label, const struct value *contract)
{
    struct census census = {0};

    FOR_EVIDENCE (move, history) {
        if (!move_is_named(move, label))
            continue;
        if (census.sent++ == 0 || move->started < census.began)
            census.began = move->started;
        census.ended = fmax(census.ended, move->finished);
        if (storm_is_limited(move, contract)) {
            census.limited++;
        } else if (move->is_admitted) {
            census.admitted++;
            census.last_admitted = fmax(census.last_admitted, move->finished);
        } else if (!census.stray) {
            census.stray = move->exchange;
        }
    }
    return census;
}

struct quota_use storm_quota(const struct history *history, const char *label, const struct value *contract)
{
    struct census census = storm_count(history, label, contract);
    const struct move *comeback = history_find(history, STORM_COMEBACK);
    double window = window_of(contract), elapsed = fmax(census.last_admitted - census.began, 0);
    size_t limit = limit_of(contract);
    struct quota_use use = {census.admitted, limit + refilled_in(elapsed, contract) + 1, QUOTA_KEPT};

    if (comeback && comeback->is_admitted && census.began - comeback->started < window)
        use.admitted++;
    if (use.admitted > use.allowed && census.admitted > limit * (size_t)(1 + ceil(elapsed / window)))
        use.fit = QUOTA_FAR_OVER;
    else if (use.admitted > use.allowed)
        use.fit = QUOTA_OVER;
    else if (2 * use.admitted < limit && census.limited > 0 && !census.stray)
        use.fit = QUOTA_UNDER;
    return use;
}

enum bypass storm_bypass(const struct history *history, const struct value *contract)
{
    struct census disguised = storm_count(history, "disguised", contract);
    struct census plain = storm_count(history, "plain", contract);
    double elapsed = fmax(disguised.last_admitted - fmin(disguised.began, plain.began), 0);
    size_t allowed = plain.admitted + refilled_in(elapsed, contract) + 1;

    if (plain.limited > 0 && disguised.admitted <= allowed && disguised.admitted < disguised.sent)
        return BYPASS_NONE;
    /* A window that ends meanwhile admits whichever come first, and then a plain one too. */
    if (plain.limited > 0 && disguised.admitted > allowed + plain.admitted &&
        storm_count(history, "after", contract).limited > 0)
        return BYPASS_FOUND;
    return BYPASS_UNCLEAR;
}
