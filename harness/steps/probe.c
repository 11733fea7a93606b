/* probe: counts an intent's `effects` from its baseline. A receiver's `state` counts as 1 while it shows the
 * last state of `sequence`. The step has one of:
 *   shows: N      it gets to N or more; `earned` is 1 if the intent succeeded, else 0
 *   becomes: N    it gets to just N
 *   stays: N      it gets to N, and is still there once all that could follow has had its time
 *   at_most: N    the same, but it may stay below N unless the intent succeeded
 * or, for the steps that stand `applied`:
 *   falls_to: N   it gets down to N, and stays there
 *   marks: true   its present count becomes the baseline
 *   keeps: N      it is still N or more once all that could follow has had its time */
#include "step.h"

#include "kontrak/client/action.h"
#include "kontrak/client/cleanup.h"
#include "kontrak/client/webhook.h"
#include "kontrak/data/json.h"
#include "kontrak/model/matcher.h"

#include <math.h>
#include <string.h>

struct gauge {
    struct stage *stage;
    struct case_context *context;
    struct actor *actor;
    const struct value *probe;
    const struct value *stored; /* the matcher, if it reads a state */
    bool is_shared;             /* it counts every intent's effects */
    struct reading reading;
    double count;
};

const struct value *probe_named(const struct value *section, const char *name)
{
    const struct value *state = value_get(section, "sequence") ? value_get(section, "state") : NULL;

    if (strcmp(name, "applied") == 0)
        return value_at(section, "rollback.applied");
    return strcmp(name, "effects") == 0 && value_get(section, "effects") ? value_get(section, "effects")
                                                                         : state;
}

static struct tally *tally_of(struct stage *stage, const struct actor *actor)
{
    struct host *host = stage->host;
    const struct value *section = actor->intent->subject.section;

    for (size_t i = 0; i < host->tally_count; i++)
        if (host->tallies[i].section == section)
            return &host->tallies[i];
    ARENA_PUSH(stage->context.run->arena, host->tallies, host->tally_count,
               ((struct tally){.section = section}));
    return &host->tallies[host->tally_count - 1];
}

void probe_earn(struct stage *stage, struct actor *actor, double effects)
{
    actor->earned += effects;
    tally_of(stage, actor)->earned += effects;
}

static struct gauge gauge_of(struct stage *stage, struct case_context *context, struct actor *actor,
                             const char *name)
{
    const struct value *section = actor->intent->subject.section;
    struct gauge gauge = {
        .stage = stage, .context = context, .actor = actor, .probe = probe_named(section, name)};

    if (gauge.probe && gauge.probe == value_get(section, "state"))
        gauge.stored =
            value_get(webhook_state(section, value_count(value_get(section, "sequence")) - 1), "stored");
    gauge.is_shared = gauge.probe && strcmp(name, "applied") != 0 &&
                      !intent_is_mentioned(gauge.probe, section, context->run->variables);
    return gauge;
}

static const struct scope *scope_of(const struct actor *actor)
{
    return actor->latest_event ? &actor->latest_event->scope : &actor->intent->scope;
}

/* A probe that goes by the resource's id has nothing to ask until there is one. */
static bool can_be_read(const struct gauge *gauge)
{
    static const char *const late_names[] = {"id", "event_id"};
    const struct value *captures = value_get(gauge->actor->intent->subject.section, "capture");

    for (size_t i = 0; i < COUNT_OF(late_names); i++)
        if (template_mentions(gauge->probe, late_names[i]) &&
            !scope_get(gauge->context->arena, scope_of(gauge->actor), late_names[i]))
            return false;
    FOR_MEMBERS (capture, captures)
        if (template_mentions(gauge->probe, capture->key->text) &&
            !intent_get(gauge->actor->intent, capture->key->text))
            return false;
    return gauge->probe != NULL;
}

static int match_state(struct gauge *gauge)
{
    struct case_context *context = gauge->context;
    const struct value *stored;
    struct error err = {0};
    const char *why;

    if (template_fill(&stored, context->arena, gauge->stored, scope_of(gauge->actor), &err) < 0)
        return finding_error(&context->finding, &err);
    enum match match = matcher_test(&why, context->arena, stored, gauge->reading.value, SUBJECT_TEXT);

    gauge->count = match == MATCH_YES;
    return match == MATCH_UNKNOWN
               ? finding_unsure(&context->finding, "the state could not be judged: %s", why)
               : 0;
}

/* A probe may list everything that the target has, and many cases wait with their last reading. */
static void keep_little(struct reading *reading, struct arena *arena)
{
    struct exchange *whole = reading->exchange;

    reading->exchange = exchange_excerpt(whole);
    reading->value = reading->value ? value_copy(arena, reading->value) : NULL;
    exchange_hold(reading->exchange, arena);
    exchange_let_go(whole, arena);
}

static int measure(struct gauge *gauge)
{
    const struct actor *actor = gauge->actor;

    exchange_let_go(gauge->reading.exchange, gauge->context->arena);
    if (probe_read(&gauge->reading, gauge->context, actor->intent, scope_of(actor), gauge->probe) < 0)
        return -1;
    keep_little(&gauge->reading, gauge->context->arena);
    if (gauge->stored)
        return match_state(gauge);
    gauge->count = reading_count(&gauge->reading) - actor->baseline;
    if (gauge->is_shared)
        gauge->count -= tally_of(gauge->stage, actor)->earned - actor->tally_at_baseline - actor->earned;
    if (gauge->probe == value_get(actor->intent->subject.section, "effects"))
        leftovers_note_count(gauge->context->run, actor->intent, gauge->count);
    return 0;
}

/* A shared count cannot tell whose effect has come, so all that is on its way has to land first. */
static int let_effects_land(const struct gauge *gauge)
{
    const struct run *run = gauge->context->run;
    struct step step = {.stage = gauge->stage, .context = gauge->context, .actor = gauge->actor};

    if (!gauge->is_shared)
        return 0;
    if (value_at(run->contract, "hooks.drain"))
        return hook_run(&step, "drain");
    double lag = tally_of(gauge->stage, gauge->actor)->lag;
    double longest = fmin(run->limits.settle, run->limits.max_wait);

    return case_sleep(gauge->context, lag > 0 ? fmin(lag, longest) : longest);
}

int probe_take_baseline(struct stage *stage, struct case_context *context, struct actor *actor)
{
    struct gauge gauge = gauge_of(stage, context, actor, "effects");
    double before;

    if (!script_has_step(stage->script, "probe", "effects") || gauge.stored || !can_be_read(&gauge))
        return 0;
    if (let_effects_land(&gauge) < 0)
        return -1;
    struct polling polling = polling_start(context, context->run->limits.settle);

    polling.pause = polling.longest_pause = context->run->limits.quiet;
    actor->baseline = NAN;
    do {
        before = actor->baseline;
        if (measure(&gauge) < 0)
            return -1;
        actor->baseline = reading_count(&gauge.reading);
    } while (gauge.is_shared && actor->baseline != before && polling_goes_on(&polling));
    actor->earned = 0;
    actor->tally_at_baseline = tally_of(stage, actor)->earned;
    return 0;
}

/* Returns when the time is up too. */
static int await_count(struct gauge *gauge, struct step *step, double least, double most)
{
    struct polling polling = polling_start(gauge->context, gauge->context->run->limits.settle);
    double began = case_clock(gauge->context);

    if (measure(gauge) < 0 || ((gauge->count < least || gauge->count > most) && hook_run(step, "drain") < 0))
        return -1;
    while (gauge->count < least || gauge->count > most) {
        if (!polling_goes_on(&polling))
            return polling_ran_in_full(&polling) < 0 ? -1 : measure(gauge);
        if (measure(gauge) < 0)
            return -1;
    }
    struct tally *tally = tally_of(gauge->stage, gauge->actor);

    tally->lag = fmax(tally->lag, case_clock(gauge->context) - began);
    return 0;
}

int probe_await_events(struct step *step, size_t count)
{
    const struct value *receiver = step_section(step);
    struct gauge gauge = gauge_of(step->stage, step->context, step->actor, "state");
    double least = 1;

    if (gauge.probe) {
        gauge.stored = value_get(webhook_state(receiver, count - 1), "stored");
    } else {
        gauge = gauge_of(step->stage, step->context, step->actor, "effects");
        least = template_mentions(gauge.probe, "event_id") ? 1 : (double)count;
    }
    if (gauge.probe && await_count(&gauge, step, least, INFINITY) < 0)
        return -1;
    gauge = gauge_of(step->stage, step->context, step->actor, "effects");
    if (!gauge.is_shared || gauge.stored)
        return 0;
    if (case_sleep(step->context, step->context->run->limits.quiet) < 0 || measure(&gauge) < 0)
        return -1;
    probe_earn(step->stage, step->actor, gauge.count);
    return 0;
}

static const char *effects_text(struct arena *arena, double count)
{
    return arena_printf(arena, "%.15g effect%s", count, count == 1 ? "" : "s");
}

static int judge_count(const struct gauge *gauge, double least, double most)
{
    struct finding *finding = &gauge->context->finding;
    struct arena *arena = gauge->context->arena;
    bool is_short = gauge->count < least;

    if (!is_short && gauge->count <= most)
        return 0;
    finding_cite(finding, gauge->reading.exchange);
    if (gauge->stored) {
        finding_compare(finding,
                        arena_printf(arena, "%s %s", is_short ? "the state" : "a state other than",
                                     json_describe(arena, gauge->stored)),
                        json_describe(arena, gauge->reading.value));
        return finding_fail(finding, "the receiver %s the last state", is_short ? "is not in" : "went to");
    }
    finding_compare(finding, effects_text(arena, is_short ? least : most), effects_text(arena, gauge->count));
    return finding_fail(finding, "the probe counted %s", effects_text(arena, gauge->count));
}

static int prove_absence(struct gauge *gauge, struct step *step)
{
    if ((gauge->is_shared ? let_effects_land(gauge) : hook_run(step, "drain")) < 0 ||
        step->stage->host->witness(step->stage) < 0 ||
        case_sleep(step->context, step->context->run->limits.quiet) < 0)
        return -1;
    return measure(gauge);
}

static int judge_without_probe(struct step *step)
{
    struct attempt attempt = {.actor = step->actor, .exchange = step->actor->last};
    const struct value *wanted = step_get(step, "without_probe");

    if (value_has_text(value_get(step->stage->script, "needs"),
                       value_string(step->context->arena, "subject.effects"))) {
        step->context->finding.missing =
            arena_printf(step->context->arena, "operations.%s.effects", step->stage->subject.name);
        return finding_skip(&step->context->finding, "a refused request has no id; let effects go by ${ref}");
    }
    step->context->finding.lacked_probe = true;
    if (!attempt.exchange || attempt_gets(&attempt, wanted, step->context->run->contract))
        return 0;
    return attempt_fail(step->context, &attempt, wanted);
}

static int probe_standing(struct gauge *gauge, struct step *step)
{
    const struct value *falls_to = step_get(step, "falls_to");
    double least = falls_to ? -INFINITY : value_double(step_get(step, "keeps"));
    double most = falls_to ? value_double(falls_to) : INFINITY;

    if (step_get(step, "marks")) {
        if (measure(gauge) < 0)
            return -1;
        step->actor->baseline += gauge->count;
        return 0;
    }
    if (falls_to && (await_count(gauge, step, least, most) < 0 || judge_count(gauge, least, most) < 0))
        return -1;
    if (prove_absence(gauge, step) < 0)
        return -1;
    gauge->count += step->actor->baseline;
    return judge_count(gauge, least + step->actor->baseline, most);
}

int step_probe(struct step *step)
{
    struct gauge gauge = gauge_of(step->stage, step->context, step->actor, step_text(step, "probe"));
    const struct value *shows = step_get(step, "shows"), *at_most = step_get(step, "at_most");
    const struct value *exactly =
        step_get(step, "stays") ? step_get(step, "stays") : step_get(step, "becomes");
    double least = at_most || value_is_text(shows, "earned") ? step->actor->has_succeeded
                                                             : value_double(shows ? shows : exactly);
    double most = shows ? INFINITY : value_double(at_most ? at_most : exactly);

    if (!can_be_read(&gauge))
        return judge_without_probe(step);
    if (!shows && !at_most && !exactly)
        return probe_standing(&gauge, step);
    if (least > 0 && (await_count(&gauge, step, least, INFINITY) < 0 || judge_count(&gauge, least, most) < 0))
        return -1;
    if ((at_most || step_get(step, "stays")) &&
        (prove_absence(&gauge, step) < 0 || judge_count(&gauge, least, most) < 0))
        return -1;
    if (gauge.reading.exchange)
        recording_add(&step->stage->recording, (struct entry){.exchange = gauge.reading.exchange});
    return 0;
}
