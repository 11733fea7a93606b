/* wait: a duration. wait_for: retry-after waits as long as the latest throttled response asked, or for the
 * rate limit's window if what it asked is absent or unsound. */
#include "step.h"

#include "kontrak/base/clock.h"
#include "kontrak/model/response.h"

int step_wait(struct step *step)
{
    double seconds;

    if (!step_text(step, "wait") || !duration_parse(&seconds, step_text(step, "wait")))
        return finding_unsure(&step->context->finding, "wait must be a duration");
    return case_sleep(step->context, seconds);
}

int step_wait_for(struct step *step)
{
    const struct value *contract = step->context->run->contract;
    double seconds, window = value_seconds(value_at(contract, "rate_limit.window"));
    struct exchange *latest = NULL;

    FOR_ENTRIES (entry, &step->stage->recording)
        if (response_is_throttled(entry->exchange, contract) && (!latest || entry->exchange->id > latest->id))
            latest = entry->exchange;
    if (!latest)
        return finding_unsure(&step->context->finding, "no request was refused");
    if (!response_retry_after(&seconds, latest) || seconds > 2 * window + 1)
        seconds = window;
    finding_cite(&step->context->finding, latest);
    return case_sleep(step->context, seconds);
}
