/* wait: DURATION
 * Pauses.
 *
 * wait: retry-after
 * Waits as long as the check's last throttled response asked, in seconds or by a date. The step after it is
 * not waited out. A built-in check waits for the rate limit's window if what was asked is absent or unsound.
 */
#include "kontrak/model/response.h"
#include "kontrak/runtime/expect.h"

struct wait_step {
    struct step step;
    struct quantity duration; /* not given for retry-after */
};

static const struct step_key keys[] = {
    {"wait", "pause", "Pauses for a duration, or as long as retry-after asked."}, {0}};

static void parse(struct step *step, struct step_source *source)
{
    struct wait_step *wait = (struct wait_step *)step;
    const struct value *given = source->argument;

    if (value_is_text(given, "retry-after")) {
        if (!source->the_case->sees_throttling)
            step_refuse(
                source, "wait",
                "needs an earlier step that expects 429, 4xx or limited; all others wait throttling out");
        source->the_case->has_waited_as_told = true;
        return;
    }
    if (!given->is_template && !duration_parse(&(double){0}, given->text))
        step_refuse(source, "wait", "must be a duration, such as 250ms or 5s, or retry-after");
    wait->duration = quantity_of(given);
}

static int wait_as_told(struct case_run *run)
{
    struct case_context *context = &run->context;
    double seconds, window = value_seconds(value_at(context->run->contract, "rate_limit.window"));

    *run->activity = "waiting out Retry-After";
    if (!run->last_throttled)
        return finding_unsure(&context->finding, "no request was throttled, so none said how long to wait");
    finding_cite(&context->finding, run->last_throttled);

    bool is_sound = response_retry_after(&seconds, run->last_throttled);

    if (run->script->is_built_in && (!is_sound || seconds > 2 * window + 1))
        return case_sleep(context, window);
    if (!is_sound)
        return finding_fail(&context->finding,
                            "the throttled response has no Retry-After that is seconds or a date");
    return case_sleep(context, seconds);
}

static int run_wait(struct case_run *run, const struct step *step)
{
    const struct wait_step *wait = (const struct wait_step *)step;
    double seconds = 0;

    if (!wait->duration.is_given)
        return wait_as_told(run);
    if (quantity_get(&seconds, &run->context, wait->duration,
                     actor_step_scope(run, NULL, run->context.run->variables)) < 0)
        return -1;
    return case_sleep(&run->context, seconds);
}

const struct step_kind wait_kind = {.keys = keys,
                                    .size = sizeof(struct wait_step),
                                    .activity = "pausing",
                                    .has_no_intent = true,
                                    .only_reads = true,
                                    .parse = parse,
                                    .run = run_wait};
