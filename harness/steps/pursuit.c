#include "pursuit.h"

#include "kontrak/data/json.h"
#include "kontrak/model/lifecycle.h"
#include "kontrak/model/response.h"

struct pursuit pursuit_of(struct step *step, const struct value *goals,
                          enum progress (*test)(const struct pursuit *, const struct entry *))
{
    return (struct pursuit){step, goals, step->actor->state, step->actor->version, test};
}

static int unreadable(struct step *step, const struct entry *reading, const char *why)
{
    finding_cite(&step->context->finding, reading->exchange);
    return finding_unsure(&step->context->finding, "%s", why);
}

/* A read that fails may only be lagging, so it counts once the time is up. */
enum progress pursue(const struct pursuit *pursuit, double seconds)
{
    struct step *step = pursuit->step;
    const struct value *id = intent_get(step->actor->intent, "id");
    struct polling polling = polling_start(step->context, seconds);
    struct polling lag = polling_start(step->context, step->context->run->limits.settle);
    struct entry reading = {0};

    do {
        struct entry before = reading;

        if (call_read(&reading, step) < 0)
            return PROGRESS_FAILED;
        /* The actor points into its latest success and its latest failure. */
        if (before.is_admitted == reading.is_admitted)
            exchange_let_go(before.exchange, step->stage->context.arena);
        if (reading.exchange->unread)
            return finding_unread(&step->context->finding, reading.exchange);
        if (id && reading.id && !value_has_text(id, reading.id))
            return unreadable(step, &reading, "read returned another resource");
        enum progress progress = reading.state ? pursuit->test(pursuit, &reading) : PROGRESS_WAITING;

        if (progress != PROGRESS_WAITING)
            return progress;
    } while (polling_goes_on(&polling) || (!reading.is_admitted && polling_goes_on(&lag)));
    if (!reading.is_admitted)
        return unreadable(step, &reading, "read did not succeed");
    if (!reading.state)
        return unreadable(
            step, &reading,
            arena_printf(step->context->arena, "read's response has no state at %s",
                         location_describe(step->context->arena, value_get(step_section(step), "state"))));
    return polling_ran_in_full(&polling) < 0 ? PROGRESS_FAILED : PROGRESS_WAITING;
}

enum progress pursuit_is_in_goals(const struct pursuit *pursuit, const struct entry *reading)
{
    const struct value *operation = step_section(pursuit->step);

    if (value_has_text(pursuit->goals, reading->state))
        return PROGRESS_ARRIVED;
    return lifecycle_is_final(operation, reading->state) ? PROGRESS_MISSED : PROGRESS_WAITING;
}

const char *pursuit_describe(struct arena *arena, const struct value *state, const struct value *version)
{
    return arena_printf(arena, "%s%s%s", json_describe(arena, state), version ? ", version " : "",
                        version ? json_describe(arena, version) : "");
}

int pursuit_fall_short(struct step *step, const char *expected)
{
    finding_cite(&step->context->finding, step->actor->last);
    finding_compare(&step->context->finding, expected,
                    pursuit_describe(step->context->arena, step->actor->state, step->actor->version));
    return finding_fail(&step->context->finding, "the resource did not get to %s", expected);
}

double pursuit_own_time(const struct step *step)
{
    return value_seconds(value_at(step_section(step), "lifecycle.settles_within"));
}
