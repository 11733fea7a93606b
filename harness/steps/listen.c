/* listen: calls the operation, for `calls` intents, while the listener gives each event's attempts these
 * responses. It fails if no event comes. It then watches for `retry.within`, or until what it `awaits`:
 *   first        an event has come
 *   retry        each intent's first event has come again
 *   exhaustion   that event has had `max_attempts` */
#include "step.h"

#include "kontrak/base/clock.h"
#include "kontrak/mock/inbox.h"
#include "kontrak/model/response.h"

#include <math.h>
#include <string.h>

struct vigil {
    struct step *step;
    struct mailbox **mailboxes;
    size_t count, attempts_awaited;
    double *called, within;
    struct waiters *arrived;
};

static int call_for(struct vigil *vigil, size_t index)
{
    struct step *step = vigil->step;
    struct arena *arena = step->context->arena;
    struct value *given = value_map(arena);
    struct step call = {.stage = step->stage, .context = step->context, .actor = step->actor, .given = given};

    if (index > 0 && actor_new(&call.actor, step->stage, step->context, NULL) < 0)
        return -1;
    value_set(arena, given, "call", value_string(arena, "request"));
    value_set(arena, given, "gets", value_string(arena, "success"));
    vigil->mailboxes[index] =
        mailbox_open(step->context->run->inbox, call.actor->intent, step_get(step, "listen"), vigil->arrived);
    int rc = step_call(&call);

    mailbox_claim(vigil->mailboxes[index]);
    vigil->called[index] = clock_monotonic();
    if (rc < 0)
        step->context->finding.verdict = VERDICT_INCONCLUSIVE;
    else if (!intent_get(call.actor->intent, "id"))
        return finding_unsure(&step->context->finding, "the request's response has no id at %s",
                              location_describe(arena, value_get(step_section(step), "id")));
    return rc;
}

static bool is_satisfied(const struct vigil *vigil, const struct mailbox *mailbox)
{
    size_t attempts = 0;

    FOR_ENTRIES (entry, &mailbox->deliveries)
        attempts += strcmp(entry->ref, mailbox->deliveries.entries[0].ref) == 0 ? 1 : 0;
    return attempts >= vigil->attempts_awaited || mailbox->overflowed;
}

/* Each of the two waits, for the first delivery and from it on, is cut to max_wait. */
static int watch(const struct vigil *vigil, size_t index)
{
    const struct mailbox *mailbox = vigil->mailboxes[index];
    struct case_context *context = vigil->step->context;
    double allowed = fmin(vigil->within, context->run->limits.max_wait);

    while (!is_satisfied(vigil, mailbox)) {
        double since = mailbox->deliveries.count ? mailbox->deliveries.entries[0].exchange->started
                                                 : vigil->called[index];

        if (!task_wait(vigil->arrived, since + allowed - clock_monotonic())) {
            vigil->step->stage->recording.is_cut_short |= allowed < vigil->within;
            break;
        }
    }
    if (case_interrupted(context) < 0)
        return -1;
    if (mailbox->overflowed)
        return finding_unsure(&context->finding, "more deliveries came than kontrak keeps");
    if (mailbox->deliveries.count > 0)
        return 0;
    if (allowed < vigil->within)
        return finding_unsure(&context->finding, "no event came before limits.max_wait ended the wait");
    finding_compare(
        &context->finding,
        arena_printf(context->arena, "an event within %s", duration_text(context->arena, vigil->within)),
        mailbox->strays ? "only events whose sender.event.resource is not the operation's id"
        : context->run->listener_trouble.garbled ? "only bytes that are not HTTP"
                                                 : "none");
    return finding_fail(&context->finding, "the operation caused no event");
}

static size_t attempts_awaited(const struct step *step)
{
    const struct value *awaits = step_get(step, "awaits");

    if (value_is_text(awaits, "exhaustion"))
        return value_size(value_at(step->context->run->contract, "sender.retry.max_attempts"));
    return value_is_text(awaits, "first") ? 1 : value_is_text(awaits, "retry") ? 2 : SIZE_MAX;
}

int step_listen(struct step *step)
{
    struct arena *arena = step->context->arena;
    size_t count = step_get(step, "calls") ? value_size(step_get(step, "calls")) : 1;
    struct vigil vigil = {.step = step,
                          .mailboxes = ARENA_ARRAY(arena, struct mailbox *, count),
                          .count = count,
                          .attempts_awaited = attempts_awaited(step),
                          .called = ARENA_ARRAY(arena, double, count),
                          .within =
                              value_seconds(value_at(step->context->run->contract, "sender.retry.within")),
                          .arrived = ARENA_NEW(arena, struct waiters)};

    if (!value_get(step->context->run->contract, "sender") || !value_item(step_get(step, "listen"), 0))
        return finding_unsure(&step->context->finding, "listen needs a sender, and a list of responses");
    if (inbox_subscribe(step->context) < 0)
        return -1;
    for (size_t i = 0; i < count; i++)
        if (call_for(&vigil, i) < 0)
            return -1;
    for (size_t i = 0; i < count; i++)
        if (watch(&vigil, i) < 0)
            return -1;
    for (size_t i = 0; i < count; i++)
        FOR_ENTRIES (entry, &vigil.mailboxes[i]->deliveries)
            if (!value_is_text(step_get(step, "awaits"), "exhaustion") ||
                strcmp(entry->ref, vigil.mailboxes[i]->deliveries.entries[0].ref) == 0)
                recording_add(&step->stage->recording, *entry);
    return 0;
}
