/* deliver: signed events of one resource. It takes `first`, `last`, a list of places in `sequence`, or:
 *   earlier    all but the last, in order; it then waits for them to show
 *   late       one more event, after the last, for the state at `rank` */
#include "step.h"

#include "kontrak/base/clock.h"
#include "kontrak/client/send.h"
#include "kontrak/mock/provider.h"

enum { SECONDS_APART = 2 };

static size_t state_count(const struct step *step)
{
    return value_count(value_get(step_section(step), "sequence"));
}

/* There is room after the last for a late event that is still in the past. */
static void make_events(struct step *step)
{
    size_t count = state_count(step);
    long long first_version =
        step_get(step, "version") ? (long long)value_size(step_get(step, "version")) : 1;
    double first_time = clock_unix() - SECONDS_APART * (double)(count + 1);

    step->actor->events = ARENA_ARRAY(step->context->arena, struct webhook *, count);
    for (size_t i = 0; i < count; i++)
        step->actor->events[i] = webhook_new(step->actor->intent, i, first_version + (long long)i,
                                             first_time + SECONDS_APART * (double)i);
}

static int plan_delivery(struct delivery *out, const struct step *step, const struct webhook *webhook)
{
    const struct value *change = step_get(step, "change");

    *out = (struct delivery){.webhook = webhook,
                             .change = !change                                 ? WEBHOOK_UNCHANGED
                                       : value_is_text(change, "unknown-type") ? WEBHOOK_UNKNOWN_TYPE
                                       : value_is_text(change, "extra-fields") ? WEBHOOK_EXTRA_FIELDS
                                                                               : WEBHOOK_PROMOTED,
                             .age = value_double(step_get(step, "age")),
                             .timestamp = step_text(step, "timestamp")};
    if (step_text(step, "forge") && !forgery_named(&out->forgery, step_text(step, "forge")))
        return finding_unsure(&step->context->finding, "there is no forgery \"%s\"",
                              step_text(step, "forge"));
    return 0;
}

static bool is_genuine(const struct delivery *delivery)
{
    return (delivery->forgery == FORGERY_NONE || delivery->forgery >= FORGERY_GOOD_THEN_BAD) &&
           delivery->age == 0 && !delivery->timestamp;
}

static int exchange_all(struct exchange ***out, size_t *count, struct step *step, struct delivery *delivery)
{
    struct outgoing *copies = ARENA_ARRAY(step->context->arena, struct outgoing, *count);

    for (size_t i = 0; i < *count; i++) {
        copies[i] = delivery_outgoing(delivery);
        copies[i].label = step_text(step, "name");
        copies[i].encoding = encoding_named(step_text(step, "encode"));
        copies[i].takes_drop = !value_is_text(step_get(step, "otherwise"), "inconclusive");
    }
    if (value_is_true(step_get(step, "together")))
        return client_race(out, count, step->context, copies, *count);
    *out = ARENA_ARRAY(step->context->arena, struct exchange *, *count);
    for (size_t i = 0; i < *count; i++) {
        /* Each copy has a later timestamp than the one before, and none is ahead of the clock. */
        if (*count > 1)
            delivery->age = (double)(*count - 1 - i);
        if (client_send(&(*out)[i], step->context, &copies[i]) < 0)
            return -1;
        exchange_hold((*out)[i], step->context->arena);
        exchange_release((*out)[i]);
    }
    return 0;
}

/* Returns whether a copy got a 2xx, or -1. */
static int deliver(struct step *step, const struct webhook *webhook, size_t count)
{
    struct actor *actor = step->actor;
    struct exchange **exchanges;
    struct delivery delivery;
    bool is_accepted = false;

    if (plan_delivery(&delivery, step, webhook) < 0)
        return -1;
    bool is_real = is_genuine(&delivery);

    if (is_real)
        provider_vouch(step->context->run, webhook);
    actor->latest_event = webhook;
    if (exchange_all(&exchanges, &count, step, &delivery) < 0)
        return -1;
    for (size_t i = 0; i < count; i++) {
        struct attempt attempt = {.actor = actor, .exchange = actor->last = exchanges[i]};
        bool is_admitted = attempt_is_admitted(&attempt, step->context->run->contract);

        is_accepted |= is_admitted;
        recording_add(
            &step->stage->recording,
            (struct entry){.exchange = exchanges[i], .ref = actor->intent->ref, .is_admitted = is_admitted});
        if (!attempt_gets(&attempt, step_get(step, "gets"), step->context->run->contract))
            return attempt_fail(step->context, &attempt, step_get(step, "gets"));
    }
    if (is_real && is_accepted && webhook->rank + 1 == state_count(step) && !actor->has_succeeded) {
        actor->has_succeeded = true;
        probe_earn(step->stage, actor, 1);
    }
    return is_accepted;
}

static int deliver_in_order(struct step *step, const struct value *ranks)
{
    bool *is_refused = ARENA_ARRAY(step->context->arena, bool, state_count(step));

    FOR_ITEMS (item, ranks) {
        size_t rank = value_size(item);

        if (rank >= state_count(step))
            return finding_unsure(&step->context->finding, "sequence has no place %zu", rank);
        int accepted = deliver(step, step->actor->events[rank], step_repeat(step));

        if (accepted < 0)
            return -1;
        is_refused[rank] = !accepted;
    }
    for (size_t rank = 0; rank < state_count(step) && value_is_true(step_get(step, "redeliver")); rank++)
        if (is_refused[rank] && deliver(step, step->actor->events[rank], 1) < 0)
            return -1;
    return 0;
}

static int deliver_earlier(struct step *step)
{
    size_t count = state_count(step) - 1;

    for (size_t rank = 0; rank < count; rank++)
        if (deliver(step, step->actor->events[rank], 1) < 0)
            return -1;
    if (count > 0 && probe_await_events(step, count) < 0)
        return -1;
    step->actor->latest_event = step->actor->events[count];
    return probe_take_baseline(step->stage, step->context, step->actor);
}

static int deliver_late(struct step *step)
{
    const struct webhook *last = step->actor->events[state_count(step) - 1];
    size_t rank = value_size(step_get(step, "rank")) % state_count(step);
    long long version = (long long)value_size(value_get(last->variables, "version")) + 1;

    return deliver(step, webhook_new(step->actor->intent, rank, version, last->occurred + SECONDS_APART), 1) <
                   0
               ? -1
               : 0;
}

int step_deliver(struct step *step)
{
    const struct value *which = step_get(step, "deliver");
    struct value *one = value_list(step->context->arena);

    if (state_count(step) == 0)
        return finding_unsure(&step->context->finding, "a check that delivers events must be for: receiver");
    if (!step->actor->events)
        make_events(step);
    if (value_is_text(which, "earlier"))
        return deliver_earlier(step);
    if (value_is_text(which, "late"))
        return deliver_late(step);
    value_append(step->context->arena, one,
                 value_integer(step->context->arena,
                               value_is_text(which, "first") ? 0 : (long long)state_count(step) - 1));
    return deliver_in_order(step, value_is(which, VALUE_LIST) ? which : one);
}
