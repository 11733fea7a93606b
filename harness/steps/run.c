/* run: a run of the client for each play in a list, `repeat` times over, all overlapping. A play has
 *   answers        to the call's attempts, the last for ever: a status, success, drop or stall
 *   retry_after    seconds or date: errors ask for an earlier step's first gap plus 1 s, rounded up
 *   lower_case     the name of Retry-After is in lower case
 *   revokes_token  the first response stands until there is a new token, whose endpoint throttles once */
#include "step.h"

#include "kontrak/mock/client_runner.h"

#include <math.h>

struct programme {
    struct stage *stage;
    const struct value *plays;
    double asked_wait;
};

/* The gap after a 429 only stands in, since it holds the second that the 429 asked for. */
static double own_first_gap(const struct recording *recording)
{
    const struct exchange *first = NULL;
    double after_429 = 0;

    FOR_ENTRIES (entry, recording) {
        if (entry->run)
            first = NULL;
        else if (entry->exchange->role != ROLE_ARRIVAL)
            continue;
        else if (!first)
            first = entry->exchange;
        else if (first->status == 429)
            after_429 = entry->exchange->started - first->finished;
        else
            return entry->exchange->started - first->finished;
    }
    return after_429;
}

static int play_one(struct case_context *context, size_t index, void *argument)
{
    const struct programme *programme = argument;
    const struct value *given = value_item(programme->plays, index % programme->plays->count);
    const struct value *retry_after = value_get(given, "retry_after");
    struct play play = {.responses = value_get(given, "answers"),
                        .asked_wait = retry_after ? programme->asked_wait : 0,
                        .asks_by_date = value_is_text(retry_after, "date"),
                        .asks_in_lower_case = value_is_true(value_get(given, "lower_case")),
                        .revokes_token = value_is_true(value_get(given, "revokes_token"))};

    if (!value_item(play.responses, 0))
        return finding_unsure(&context->finding, "each play of a run step needs a list of responses");
    return client_runner_play(&programme->stage->recording, context, programme->stage->subject, &play);
}

static const char *activity_of(const struct value *play)
{
    const struct value *first = value_item(value_get(play, "answers"), 0);

    if (value_get(play, "retry_after"))
        return "waiting for the client to sit out Retry-After";
    if (value_get(play, "revokes_token"))
        return "waiting for the client to get a new token";
    if (value_is_text(first, "stall"))
        return "waiting for the client to time out";
    return value_is_text(first, "success") ? "waiting for the client's call"
                                           : "waiting for the client to retry or give up";
}

int step_run(struct step *step)
{
    struct stage *stage = step->stage;
    struct programme programme = {stage, step_get(step, "run"), ceil(own_first_gap(&stage->recording) + 1)};
    size_t count = value_count(programme.plays) * step_repeat(step);

    if (!value_get(stage->subject.section, "command") || !value_item(programme.plays, 0))
        return finding_unsure(&step->context->finding, "a run step needs a list of plays, and `for: client`");
    *stage->activity = activity_of(value_item(programme.plays, 0));
    return fan_out(step->context, count, count, play_one, &programme);
}
