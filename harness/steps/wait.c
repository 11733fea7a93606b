/* wait: a duration. wait_for: retry-after waits as long as the latest throttled answer asked, or for the rate
 * limit's window if what it asked is absent or unsound. */
#include "step.h"

#include "kontrak/base/clock.h"
#include "kontrak/model/answer.h"

int step_wait(struct step *step)
{
    double seconds;

    if (!step_text(step, "wait") || !duration_parse(&seconds, step_text(step, "wait")))
        return finding_unsure(&step->lane->finding, "wait must be a duration");
    return lane_sleep(step->lane, seconds);
}

int step_wait_for(struct step *step)
{
    const struct value *contract = step->lane->target->contract;
    double seconds, window = value_seconds(value_at(contract, "rate_limit.window"));
    struct exchange *latest = NULL;

    FOR_ENTRIES (entry, &step->stage->recording)
        if (answer_is_throttled(entry->exchange, contract) && (!latest || entry->exchange->id > latest->id))
            latest = entry->exchange;
    if (!latest)
        return finding_unsure(&step->lane->finding, "no request was refused");
    if (!answer_retry_after(&seconds, latest) || seconds > 2 * window + 1)
        seconds = window;
    finding_cite(&step->lane->finding, latest);
    return lane_sleep(step->lane, seconds);
}
