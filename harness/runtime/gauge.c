#include "kontrak/runtime/gauge.h"

#include "kontrak/client/cleanup.h"
#include "kontrak/data/json.h"
#include "kontrak/model/matcher.h"
#include "kontrak/model/response.h"
#include "kontrak/runtime/counter.h"
#include "kontrak/runtime/downstream.h"
#include "kontrak/runtime/hooks.h"

#include <math.h>

struct goal goal_at_least(double least)
{
    return (struct goal){NULL, least, INFINITY};
}

struct goal goal_of(const struct value *matcher)
{
    const struct value *exactly = value_is_scalar(matcher) ? matcher : value_get(matcher, "equals");
    struct goal goal = {matcher, -INFINITY, INFINITY};

    if (value_is(exactly, VALUE_NUMBER))
        goal.least = goal.most = value_double(exactly);
    if (value_is(value_get(matcher, "ge"), VALUE_NUMBER))
        goal.least = value_double(value_get(matcher, "ge"));
    if (value_is(value_get(matcher, "gt"), VALUE_NUMBER))
        goal.least = floor(value_double(value_get(matcher, "gt"))) + 1;
    if (value_is(value_get(matcher, "le"), VALUE_NUMBER))
        goal.most = value_double(value_get(matcher, "le"));
    if (value_is(value_get(matcher, "lt"), VALUE_NUMBER))
        goal.most = ceil(value_double(value_get(matcher, "lt"))) - 1;
    return goal;
}

struct gauge gauge_of(struct case_run *run, struct case_context *context, struct actor *actor,
                      const struct probe *probe)
{
    return (struct gauge){run, context, actor, probe, .scope = actor_probe_scope(actor, probe)};
}

static bool lacks(const struct gauge *gauge, const char *name)
{
    return template_mentions(gauge->probe->request, name) &&
           !scope_get(gauge->context->arena, gauge->scope, name);
}

bool gauge_can_be_read(const struct gauge *gauge)
{
    const struct value *section = gauge->actor->intent->subject.section;

    FOR_MEMBERS (capture, value_get(section, "capture"))
        if (lacks(gauge, capture->key->text))
            return false;
    FOR_ITEMS (action, value_get(section, "setup"))
        FOR_MEMBERS (capture, value_get(action, "capture"))
            if (lacks(gauge, capture->key->text))
                return false;
    return !lacks(gauge, "id") && !lacks(gauge, "event_id") && !lacks(gauge, "resource_id");
}

/* A probe may list everything that the target has, and many cases wait with their last reading. */
static void keep_little(struct reading *reading, struct arena *arena)
{
    struct exchange *whole = reading->exchange;

    reading->exchange = exchange_excerpt(whole);
    if (reading->value)
        reading->value = value_copy(arena, reading->value);
    exchange_hold(reading->exchange, arena);
    exchange_let_go(whole, arena);
}

static int match_state(struct gauge *gauge)
{
    struct case_context *context = gauge->context;
    const struct value *stored;
    struct error err = {0};
    const char *why;

    if (template_fill(&stored, context->arena, gauge->probe->stored, gauge->scope, &err) < 0)
        return finding_error(&context->finding, &err);

    enum match match = matcher_test(&why, context->arena, stored, gauge->reading.value, SUBJECT_TEXT);

    if (match == MATCH_UNKNOWN)
        return finding_unsure(&context->finding, "the state could not be judged: %s", why);
    gauge->count = match == MATCH_YES;
    return 0;
}

static void count_from_baseline(struct gauge *gauge)
{
    struct baseline *baseline = baseline_of(gauge->actor, gauge->probe);

    gauge->count -= baseline->value;
    if (gauge->probe->is_shared)
        gauge->count -= counter_of(gauge->run, gauge->probe)->earned - baseline->earned_by_others;
    else
        baseline->highest = fmax(baseline->highest, gauge->count);
}

static int fetch(struct gauge *gauge)
{
    struct case_context *context = gauge->context;

    if (gauge->probe->dependency)
        return downstream_count(gauge);
    exchange_let_go(gauge->reading.exchange, context->arena);
    if (probe_read(&gauge->reading, context, gauge->actor->owner, gauge->scope, gauge->probe->request) < 0)
        return -1;
    keep_little(&gauge->reading, context->arena);
    history_note(&gauge->run->history,
                 (struct move){gauge->reading.exchange, gauge->actor->intent->ref, .is_admitted = true});
    gauge->value = gauge->reading.value;
    gauge->count = reading_count(&gauge->reading);
    return 0;
}

int gauge_read(struct gauge *gauge)
{
    const struct probe *probe = gauge->probe;
    struct arena *arena = gauge->context->arena;

    if (fetch(gauge) < 0 || (probe->kind == PROBE_IN_STATE && match_state(gauge) < 0))
        return -1;
    if (probe->kind == PROBE_EFFECTS)
        count_from_baseline(gauge);
    if (probe->kind == PROBE_EFFECTS && !probe->is_of_receiver && !probe->dependency &&
        probe == gauge->actor->plan->effects.items)
        leftovers_note_count(gauge->actor->owner, gauge->count);
    if (probe->kind != PROBE_VALUE)
        gauge->value = value_number(arena, arena_printf(arena, "%.15g", gauge->count));
    return 0;
}

static enum match meets(const char **why, const struct gauge *gauge, const struct goal *goal)
{
    /* A header or a command gives text, which stands for the number that it spells. */
    enum subject_kind kind = value_is_scalar(gauge->value) ? SUBJECT_TEXT : SUBJECT_JSON;

    if (goal->matcher)
        return matcher_test(why, gauge->context->arena, goal->matcher, gauge->value, kind);
    return gauge->count >= goal->least && gauge->count <= goal->most ? MATCH_YES : MATCH_NO;
}

/* Effects are not taken back, so there is nothing to wait for once there are too many. */
static bool is_decided(const struct gauge *gauge, const struct goal *goal)
{
    const char *why;

    return meets(&why, gauge, goal) != MATCH_NO ||
           (gauge->probe->kind == PROBE_EFFECTS && gauge->count > goal->most);
}

static void pass_over(struct gauge *gauge)
{
    if (gauge->probe->kind != PROBE_VALUE || !gauge->value)
        return;
    if (!gauge->passed_over)
        gauge->passed_over = value_list(gauge->context->arena);
    value_append(gauge->context->arena, gauge->passed_over, gauge->value);
}

int gauge_await(struct gauge *gauge, const struct goal *goal)
{
    struct case_context *context = gauge->context;
    struct polling polling = polling_start(context, context->run->limits.settle);
    double began = case_clock(context);

    if (gauge_read(gauge) < 0)
        return -1;
    if (!is_decided(gauge, goal) && !gauge->probe->is_in_place &&
        hook_drain(context, gauge->actor->intent) < 0)
        return -1;
    while (!is_decided(gauge, goal)) {
        pass_over(gauge);
        if (!polling_goes_on(&polling))
            return polling_ran_in_full(&polling) < 0 ? -1 : gauge_read(gauge);
        if (gauge_read(gauge) < 0)
            return -1;
    }
    if (gauge->probe->is_shared) {
        struct counter *counter = counter_of(gauge->run, gauge->probe);

        counter->lag = fmax(counter->lag, case_clock(context) - began);
    }
    return 0;
}

int gauge_read_past_lag(struct gauge *gauge)
{
    struct goal shown = goal_at_least(baseline_of(gauge->actor, gauge->probe)->highest);

    return probe_may_miss_effects(gauge->probe) ? gauge_await(gauge, &shown) : gauge_read(gauge);
}

int gauge_blame_probe(const struct gauge *gauge, const char *what)
{
    struct finding *finding = &gauge->context->finding;

    finding_cite(finding, gauge->reading.exchange);
    finding_compare(finding, NULL, NULL);
    return finding_unsure(finding,
                          "the probe%s%s %s: it may show only one page, or read from a replica that lags; "
                          "let it filter by ${ref}, or give it next",
                          gauge->probe->name ? " " : "", gauge->probe->name ? gauge->probe->name : "", what);
}

const char *effects_text(struct arena *arena, double count)
{
    return arena_printf(arena, "%.15g effect%s", count, count == 1 ? "" : "s");
}

static int fail_on_state(const struct gauge *gauge, bool should_be_there)
{
    struct finding *finding = &gauge->context->finding;
    struct arena *arena = gauge->context->arena;
    const char *stored = json_describe(arena, gauge->probe->stored),
               *actual = json_describe(arena, gauge->reading.value);

    if (should_be_there) {
        finding_compare(finding, arena_printf(arena, "the state %s", stored), actual);
        return finding_fail(finding, "the receiver is not in the last state");
    }
    finding_compare(finding, arena_printf(arena, "a state other than %s", stored), actual);
    return finding_fail(finding, "the receiver went to the last state");
}

int gauge_judge(const struct gauge *gauge, const struct goal *goal)
{
    struct finding *finding = &gauge->context->finding;
    struct arena *arena = gauge->context->arena;
    const char *expected = NULL;
    enum match match = meets(&expected, gauge, goal);
    bool has_fallen = probe_may_miss_effects(gauge->probe) &&
                      gauge->count < baseline_of(gauge->actor, gauge->probe)->highest;

    /* A built-in check has a control, which shows that the probe can see an effect. */
    if (gauge->probe->dependency && gauge->count == 0 && !gauge->run->script->is_built_in &&
        downstream_require_matched_calls(gauge) < 0)
        return -1;
    if (has_fallen && gauge->count <= goal->most)
        return gauge_blame_probe(gauge, "stopped showing an effect that it had shown");
    if (match == MATCH_YES)
        return 0;
    finding_cite(finding, gauge->reading.exchange);
    if (match == MATCH_UNKNOWN)
        return finding_unsure(finding, "the probe's reading could not be judged: %s", expected);
    if (gauge->probe->kind == PROBE_IN_STATE)
        return fail_on_state(gauge, gauge->count < goal->least);
    if (gauge->probe->kind == PROBE_VALUE) {
        if (!expected)
            expected = arena_printf(arena, "%.15g", goal->least);
        finding_compare(finding, expected, json_describe(arena, gauge->value));

        /* Redaction goes by the name in the message. */
        const struct value *location = value_get(gauge->probe->request, "value");

        if (location)
            return finding_fail(finding, "the probe's reading of %s was not as expected",
                                location_describe(arena, location));
        return finding_fail(finding, "the probe's reading was not as expected");
    }
    if (gauge->count < goal->least || gauge->count > goal->most)
        expected = effects_text(arena, gauge->count < goal->least ? goal->least : goal->most);

    const char *actual = effects_text(arena, gauge->count);

    if (gauge->count < goal->least && gauge->probe->kind == PROBE_EFFECTS && gauge->run->script->is_built_in)
        finding->fix = "An effect is missing. Commit the work, or queue it durably, before you acknowledge "
                       "it or record its key. If it is only slow to show, raise limits.settle.";

    finding->is_proven = gauge->count > goal->most;
    finding_compare(finding, expected,
                    gauge->probe->name ? arena_printf(arena, "%s at %s", actual, gauge->probe->name)
                                       : actual);
    return finding_fail(finding, "the probe counted %s", finding->actual);
}

int gauge_let_effects_land(const struct gauge *gauge)
{
    const struct run *run = gauge->context->run;

    if (hook_can_drain(run) || !gauge->probe->is_shared)
        return hook_drain(gauge->context, gauge->actor->intent);

    /* A counter cannot tell whose effect has come, so all that is on its way has to land first. */
    double lag = counter_of(gauge->run, gauge->probe)->lag,
           longest = fmin(run->limits.settle, run->limits.max_wait);

    return case_sleep(gauge->context, lag > 0 ? fmin(lag, longest) : longest);
}

static int read_until_still(struct gauge *gauge)
{
    struct polling polling = polling_start(gauge->context, gauge->context->run->limits.settle);
    double before;

    polling.pause = polling.longest_pause = gauge->context->run->limits.quiet;
    gauge->count = NAN;
    do {
        before = gauge->count;
        if (fetch(gauge) < 0)
            return -1;
    } while (gauge->count != before && polling_goes_on(&polling));
    return 0;
}

/* What earlier events cause may come after their state has shown. */
static int read_after_earlier_events(struct gauge *gauge)
{
    const struct actor *actor = gauge->actor;
    bool may_be_due = gauge->probe->is_of_receiver && actor->accepted_events > 0 &&
                      !template_mentions(gauge->probe->request, "event_id");
    double due = actor->last_acted + gauge->context->run->limits.settle,
           before = baseline_of(gauge->actor, gauge->probe)->value;

    if (may_be_due && hook_can_drain(gauge->context->run))
        return hook_drain(gauge->context, actor->intent) < 0 ? -1 : fetch(gauge);

    struct polling polling = polling_start(gauge->context, may_be_due ? due - clock_monotonic() : 0);

    do {
        if (fetch(gauge) < 0)
            return -1;
    } while (may_be_due && gauge->count - before < (double)actor->accepted_events &&
             polling_goes_on(&polling));
    return 0;
}

/* Once in a run. What moves in the first wait may be the last of kontrak's own effects. */
static int require_still(struct gauge *gauge, struct counter *counter)
{
    const struct limits *limits = &gauge->context->run->limits;

    if (!counter->is_known_still && !counter->moves_by_itself &&
        (hook_drain(gauge->context, gauge->actor->intent) < 0 || fetch(gauge) < 0))
        return -1;
    for (size_t wait = 0; !counter->is_known_still && !counter->moves_by_itself; wait++) {
        double before = gauge->count;

        if (case_sleep(gauge->context, fmin(limits->settle, limits->max_wait)) < 0 || fetch(gauge) < 0)
            return -1;
        counter->is_known_still = gauge->count == before;
        counter->moves_by_itself = !counter->is_known_still && wait > 0;
    }
    if (counter->is_known_still)
        return 0;
    finding_cite(&gauge->context->finding, gauge->reading.exchange);
    return finding_unsure(
        &gauge->context->finding,
        "the effects probe is a counter that moves while kontrak is idle; let it go by ${ref}");
}

static int take_baseline(struct gauge *gauge)
{
    const struct probe *probe = gauge->probe;

    if (!probe->is_shared) {
        if (read_after_earlier_events(gauge) < 0)
            return -1;
        *baseline_of(gauge->actor, probe) =
            (struct baseline){.request = probe->request, .value = gauge->count};
        return 0;
    }

    struct counter *counter = counter_of(gauge->run, probe);
    bool was_known_still = counter->is_known_still;

    if (require_still(gauge, counter) < 0 ||
        (was_known_still && (gauge_let_effects_land(gauge) < 0 || read_until_still(gauge) < 0)))
        return -1;
    *baseline_of(gauge->actor, probe) = (struct baseline){
        .request = probe->request, .value = gauge->count, .earned_by_others = counter->earned};
    counter->claim = NULL;
    return 0;
}

int gauges_take_baselines(struct case_run *run, struct case_context *context, struct actor *actor,
                          struct probes probes)
{
    FOR_PROBES (probe, probes) {
        struct gauge gauge = gauge_of(run, context, actor, probe);

        if (gauge_can_be_read(&gauge) && take_baseline(&gauge) < 0)
            return -1;
    }
    return 0;
}

/* The outer ones first, so that the inner win. What the run's own scope has needs no copy. */
static void flatten(struct intent *into, const struct scope *scope, const struct case_run *run)
{
    if (!scope || scope == run->context.run->variables)
        return;
    flatten(into, scope->parent, run);
    FOR_MEMBERS (variable, scope->variables) {
        if (scope->variables == run->plan->constants)
            value_set(into->arena, into->variables, variable->key->text, variable->value);
        else
            intent_set(into, variable->key->text, variable->value);
    }
}

struct gauge gauge_lasting(struct arena *arena, const struct gauge *gauge)
{
    struct run *whole = gauge->context->run;
    const struct intent *owner = gauge->actor->owner;
    struct actor *actor = ARENA_NEW(arena, struct actor);
    struct intent *intent = intent_new(arena, whole, owner->subject, owner->tenant);

    *actor = (struct actor){gauge->actor->plan,
                            intent,
                            intent,
                            .account = gauge->actor->account,
                            .began = gauge->actor->began,
                            .last_acted = gauge->actor->last_acted};
    flatten(intent, gauge->scope, gauge->run);
    *baseline_of(actor, gauge->probe) = *baseline_of(gauge->actor, gauge->probe);
    return (struct gauge){.actor = actor, .probe = gauge->probe, .scope = &intent->scope};
}
