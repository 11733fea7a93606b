/* listen: [RESPONSE...] (for built-in checks)
 * Calls the operation, for `calls` intents and with any `edit`, while the listener gives each event's
 * attempts these responses. It fails if no event comes. It then watches for `retry.within`, or `awaits`:
 *   first        an event
 *   retry        the attempt of each intent's first event that gets the last response
 *   exhaustion   that event's `max_attempts`
 *   silence      `within`, and then twice the last gap and a second with no attempt */
#include "kontrak/model/attempts.h"
#include "kontrak/runtime/intents.h"
#include "kontrak/runtime/listening.h"
#include "kontrak/script/source.h"

#include <math.h>
#include <stdint.h>

enum awaited { AWAITS_FIRST, AWAITS_RETRY, AWAITS_EXHAUSTION, AWAITS_SILENCE, AWAITS_NOTHING };

struct listen_step {
    struct step step;
    struct mock_responses responses;
    const struct value *edits, *retry;
    size_t calls;
    enum awaited awaits;
};

static const struct step_key keys[] = {{"listen", "value", NULL},
                                       {"calls", "count", NULL},
                                       {"awaits", "word", NULL},
                                       {"edit", "edits", NULL},
                                       {0}};

static void parse(struct step *step, struct step_source *source)
{
    static const char *const words[] = {"first", "retry", "exhaustion", "silence", NULL};
    struct listen_step *listen = (struct listen_step *)step;
    const struct value *calls = step_take(source, "calls");
    struct error err = {0};

    if (mock_responses_parse(&listen->responses, source->arena, source->argument, MOCK_ANY, &err) < 0)
        step_refuse_at(source, err.place, "%s", err.cause);
    listen->calls = calls ? value_size(calls) : 1;
    listen->awaits = (enum awaited)step_take_choice(source, "awaits", words, AWAITS_NOTHING);
    listen->edits = step_take(source, "edit");
    listen->retry = value_at(source->contract->root, "sender.retry");
    source->intent->is_made = true;
}

static void add_traits(struct traits *traits, const struct step *step)
{
    listening_traits(traits, step, ((const struct listen_step *)step)->calls);
}

static size_t attempts_awaited(const struct listen_step *listen)
{
    size_t most = value_size(value_get(listen->retry, "max_attempts"));

    if (listen->awaits == AWAITS_FIRST)
        return 1;
    if (listen->awaits == AWAITS_RETRY && listen->responses.count < most)
        return listen->responses.count;
    if (listen->awaits == AWAITS_RETRY || listen->awaits == AWAITS_EXHAUSTION)
        return most;
    return SIZE_MAX;
}

/* When every event will have been silent for long enough; 0 if one has broken the promise already. */
static double end_of_silence(const struct history *deliveries, const struct value *retry)
{
    double within = value_seconds(value_get(retry, "within")), end = 0;

    FOR_EVIDENCE (move, deliveries) {
        const struct move *earlier = attempt_before(deliveries, move);
        double gap = earlier ? move->started - earlier->started : 0;

        if (move->exchange->attempt > value_size(value_get(retry, "max_attempts")) ||
            attempt_is_overdue(deliveries, move, retry))
            return 0;
        end = fmax(end, move->started + fmax(0, within - attempt_age(deliveries, move)) + 2 * gap + 1);
    }
    return end;
}

/* False if max_wait came first. */
static bool await_silence(const struct listening *listening, const struct value *retry)
{
    const struct history *deliveries = &listening->mailbox->deliveries;
    double limit = clock_monotonic() + listening->run->context.run->limits.max_wait;

    while (listening_wait(listening, fmin(end_of_silence(deliveries, retry), limit)))
        continue;
    return end_of_silence(deliveries, retry) <= limit;
}

static int watch(const struct listen_step *listen, const struct listening *listening)
{
    struct case_run *run = listening->run;

    if (listening_await_event(listening) < 0)
        return -1;
    listening_await_attempts(listening, attempts_awaited(listen),
                             listening->mailbox->deliveries.moves[0].started);
    /* Events that come together show how this sender's are told apart. */
    if (listen->awaits == AWAITS_FIRST)
        return case_sleep(&run->context, run->context.run->limits.quiet);
    if (listen->awaits != AWAITS_SILENCE || run->history.is_cut_short ||
        await_silence(listening, listen->retry))
        return 0;
    if (listening_record(listening, false) < 0)
        return -1;
    return finding_unsure(&run->context.finding,
                          "limits.max_wait ended the watch while a retry could still come");
}

static int run_listen(struct case_run *run, const struct step *step)
{
    const struct listen_step *listen = (const struct listen_step *)step;
    struct listening *each = ARENA_ARRAY(run->context.arena, struct listening, listen->calls);
    struct actor *actor;

    if (intent_set_up(&actor, run, step->intent) < 0 || inbox_subscribe(&run->context) < 0)
        return -1;
    for (size_t i = 0; i < listen->calls; i++) {
        if (i > 0 && intent_make_another(&actor, run, &run->context, step->intent, false) < 0)
            return -1;
        each[i] = listening_open(run, actor, listen->responses);
        each[i].edits = listen->edits;
        if (listening_call(&each[i]) < 0)
            return -1;
    }
    for (size_t i = 0; i < listen->calls; i++)
        if (watch(listen, &each[i]) < 0)
            return -1;
    for (size_t i = 0; i < listen->calls; i++)
        if (listening_record(&each[i], listen->awaits == AWAITS_EXHAUSTION) < 0)
            return -1;
    return 0;
}

const struct step_kind listen_kind = {.keys = keys,
                                      .size = sizeof(struct listen_step),
                                      .activity = "waiting for deliveries",
                                      .parse = parse,
                                      .traits = add_traits,
                                      .run = run_listen};
