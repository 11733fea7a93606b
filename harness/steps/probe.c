/* probe: PROBE
 * Reads OPERATION.effects, receiver.effects, receiver.state or a probe written in place, until its reading
 * meets `expect.value`, for `limits.settle` at most. It must then stay so for `limits.quiet`, and a count
 * with an upper bound is read again at the end of the run. `effects` counts from before the intent began.
 *
 * Only for built-in checks, which also send a sentinel request before they take a count as final:
 *   OPERATION.applied           the steps that stand
 *   receiver.in-last-state      1 while the state probe shows the last state of `sequence`, else 0
 *   receiver.effects-or-state   `effects`, or that if there is none
 *   final: false                the reading need not stay
 *   into: NAME                  a variable for the reading
 *   ${succeeded}                1 if the intent's request has, else 0
 *   ${resources}                how many its requests are known to have made, of those that the probe can see
 */
#include "kontrak/data/jsonpath.h"
#include "kontrak/model/event.h"
#include "kontrak/model/response.h"
#include "kontrak/runtime/claim.h"
#include "kontrak/runtime/events.h"
#include "kontrak/runtime/intents.h"
#include "kontrak/runtime/landmark.h"
#include "kontrak/runtime/outcome.h"
#include "kontrak/runtime/sentinel.h"
#include "kontrak/script/dependency.h"

#include <math.h>
#include <string.h>

struct probe_step {
    struct step step;
    struct probes probes;
    const struct value *value;
    bool is_final, has_sentinel, has_control;
    bool is_of_receiver;
    bool is_own_count; /* a probe in place that counts, and no other check moves */
    bool is_needed;    /* the check is skipped without it */
    const char *into;
};

static const struct step_key keys[] = {
    {"probe", "named_probe",
     "Reads OPERATION.effects, receiver.effects, receiver.state, or a probe written here."},
    {"expect", "probe_expect", "What the reading must be like."},
    {"final", "boolean", NULL},
    {"into", "variable", NULL},
    {0},
};

static bool uses_captures(const struct value *request, const struct step_source *source)
{
    FOR_MEMBERS (capture, source->the_case->captures)
        if (template_mentions(request, capture->key->text))
            return true;
    return false;
}

static void parse_in_place(struct probe_step *probe, struct step_source *source)
{
    const struct value *request = source->argument;

    if (value_get(request, "dependency")) {
        const char *route = step_find_route(source, value_get(request, "dependency"));

        probe->probes = probes_of_one(source->arena, (struct probe){PROBE_EFFECTS, request, .name = route,
                                                                    .dependency = route, .is_exact = true});
        return;
    }
    probe->probes = probes_of_one(source->arena, (struct probe){PROBE_VALUE, request, .is_in_place = true});
    probe->is_own_count = !value_get(request, "value") &&
                          (uses_captures(request, source) ||
                           action_names_intent(request, source->intent->subject.section, source->contract));
}

static bool parse_of_receiver(struct probe_step *probe, struct step_source *source, const char *name)
{
    size_t last = receiver_state_count(source->contract->root) - 1;
    bool is_either = source->is_built_in && strcmp(name, "receiver.effects-or-state") == 0;
    bool is_last_state = source->is_built_in && strcmp(name, "receiver.in-last-state") == 0;
    bool is_effects = strcmp(name, "receiver.effects") == 0, is_state = strcmp(name, "receiver.state") == 0;

    if (!(is_either || is_last_state || is_effects || is_state) ||
        !value_get(source->contract->root, "receiver"))
        return false;
    step_bind_receiver(source);
    probe->is_of_receiver = true;
    if (is_state) {
        probe->probes = probes_of_state(source->arena, source->contract);
    } else if (is_last_state || (is_either && source->intent->event_effects.count == 0)) {
        probe->probes = probes_in_state(source->arena, source->contract, last);
    } else {
        probe->probes = source->intent->event_effects;
        source->intent->counts_event_effects = true;
    }
    return true;
}

static bool parse_of_operation(struct probe_step *probe, struct step_source *source, const char *name)
{
    struct subject operation;
    const char *rest;

    if (!step_find_operation(&operation, &rest, source, name) || !value_get(operation.section, "request"))
        return false;
    if (strcmp(rest, "effects") == 0) {
        step_bind(source, operation);
        probe->probes = source->intent->effects;
        source->intent->counts_effects = true;
        return true;
    }
    if (!source->is_built_in || strcmp(rest, "applied") != 0)
        return false;
    probe->probes = probes_of_applied(source->arena, operation.section);
    return true;
}

static const struct value *probe_names(const struct step_source *source)
{
    static const char *const of_receiver[] = {"receiver.effects", "receiver.state"};
    struct value *names = value_list(source->arena);

    FOR_MEMBERS (operation, value_get(source->contract->root, "operations"))
        if (value_get(operation->value, "effects"))
            value_append(
                source->arena, names,
                value_string(source->arena, arena_printf(source->arena, "%s.effects", operation->key->text)));
    for (size_t i = 0; i < COUNT_OF(of_receiver); i++)
        if (value_at(source->contract->root, of_receiver[i]))
            value_append(source->arena, names, value_string(source->arena, of_receiver[i]));
    return names;
}

static void parse(struct step *step, struct step_source *source)
{
    struct probe_step *probe = (struct probe_step *)step;
    const char *name = value_text(source->argument);
    bool is_known = true;

    if (!name)
        parse_in_place(probe, source);
    else
        is_known = parse_of_operation(probe, source, name) || parse_of_receiver(probe, source, name);
    if (!is_known || (probe->probes.count == 0 && !source->is_built_in))
        step_refuse_name(source, source->argument, "a probe of the contract", probe_names(source));

    if (probe->probes.count > 0 && probe->probes.items->kind == PROBE_EFFECTS)
        source->intent->needs_company = source->argument;
    probe->value = value_get(step_take(source, "expect"), "value");
    if (!probe->value)
        step_refuse(source, "probe", "needs an expect, such as {value: 1}");
    probe->is_final = !step_has(source, "final") || step_take_flag(source, "final");
    probe->has_control = source->the_case->script->control && !source->the_case->script->is_recording;
    probe->has_sentinel = probe->is_final && source->the_case->script->control;
    probe->is_needed = value_has_text(value_get(source->the_case->check, "needs"),
                                      value_string(source->arena, "subject.effects"));
    if ((probe->into = step_take_text(source, "into")))
        step_declare(source, probe->into);
    step->can_fail_check = step->asserts = true;
}

static void add_traits(struct traits *traits, const struct step *step)
{
    const struct probe_step *probe = (const struct probe_step *)step;

    traits_probes(traits, probe->probes);
    if (!probe->is_final || probe->probes.count == 0)
        return;
    /* Once when the time is up, and once at the end of the run. */
    traits_probes(traits, probe->probes);
    traits_probes(traits, probe->probes);
    if (probe->has_sentinel)
        traits_sentinel(traits, step->intent, probe->probes);
    if (probe->probes.items->is_in_place && !probe->is_own_count &&
        !value_get(probe->probes.items->request, "value"))
        traits->runs_alone = true;
}

/* The steps go on, since the responses may yet prove a fault. The engine decides what a pass is then worth.
 */
static int judge_without_probe(struct case_run *run, const struct probe_step *probe, struct actor *actor,
                               const struct goal *goal)
{
    struct finding *finding = &run->context.finding;

    if (!run->script->is_built_in)
        return finding_unsure(finding, "the probe goes by ${id}, so it cannot see what a refused or lost "
                                       "request made; let it go by ${ref}");
    if (probe->is_needed && goal->most == 0) {
        finding->missing = arena_printf(finding->arena, "operations.%s.effects", run->script->subject.name);
        return finding_skip(finding, "a refused request has no id; let effects go by ${ref}");
    }
    finding->lacked_probe = true;
    finding->needs_probe |= probe->is_final;
    /* A receiver may discard an event with a 2xx, so that proves a fault only if it is taken at its word. */
    if (goal->most > 0 || !actor->last || actor->last->role != ROLE_WEBHOOK || !actor->was_last_admitted ||
        !section_is_trusted(run->context.run->contract, run->script->subject.section))
        return 0;
    return attempt_fail(&run->context, &(struct attempt){.actor = actor, .exchange = actor->last},
                        OUTCOMES(OUTCOME_REFUSED));
}

/* Whether an effect too many could have gone unseen by them all. */
static bool are_blind(const struct gauge *gauges, size_t count, const struct goal *goal)
{
    for (size_t i = 0; i < count; i++)
        if (!gauges[i].probe->goes_by_id)
            return false;
    return count == 0 ||
           (isfinite(goal->most) && (gauges->actor->was_refused || gauges->actor->is_unanswered));
}

/* A path to one node finds a row or does not. An operation's probe is tried with two keys, but a receiver may
 * rightly merge two events, so this is all that can be known of its probe. */
static bool stops_at_one(const struct gauge *gauge)
{
    const struct value *items = value_get(gauge->probe->request, "items");
    const struct jsonpath *path;
    struct error ignored = {0};

    return gauge->probe->is_of_receiver && value_is_scalar(items) &&
           !value_get(gauge->probe->request, "next") &&
           template_fill(&items, gauge->context->arena, items, gauge->scope, &ignored) == 0 &&
           jsonpath_parse(&path, gauge->context->arena, value_bytes(items), &ignored) == 0 &&
           jsonpath_is_singular(path);
}

static bool would_miss_a_second(const struct gauge *gauges, size_t count, const struct goal *goal)
{
    for (size_t i = 0; i < count; i++)
        if (!stops_at_one(&gauges[i]))
            return false;
    return count > 0 && goal->most == 1 && gauges->run->script->is_built_in;
}

/* An effect that never showed is lost only if the probe shows others around it. */
static int require_shown(const struct probe_step *probe, struct gauge *gauge, const struct goal *goal)
{
    if (gauge_await(gauge, goal) < 0)
        return -1;
    if (gauge->count == 0 && goal->least > 0 && gauge->probe->kind == PROBE_EFFECTS &&
        !gauge->probe->is_shared && probe->has_control) {
        if (sentinel_request(gauge->run, gauge->actor, probe->probes) < 0 || gauge_read(gauge) < 0)
            return -1;
        if (gauge->count == 0 && landmarks_confirm_zero(gauge) < 0)
            return -1;
    }
    if (gauge_judge(gauge, goal) < 0)
        return -1;
    if (gauge->run->script->is_recording)
        landmark_note(gauge);
    return 0;
}

/* Nothing is to be waited for where none is wanted, and the last reading will tell. */
static int await_all(const struct probe_step *probe, struct gauge *gauges, size_t count,
                     const struct goal *goal)
{
    for (struct gauge *gauge = gauges; gauge < gauges + count; gauge++) {
        bool counts_up = gauge->probe->kind == PROBE_EFFECTS || gauge->probe->kind == PROBE_IN_STATE;

        if (probe->is_final && counts_up && goal->most == 0)
            continue;
        if (require_shown(probe, gauge, goal) < 0)
            return -1;
    }
    return 0;
}

/* A value may change and change back, so it is watched. */
static int watch_value(struct gauge *gauge, const struct goal *goal)
{
    struct polling polling = polling_start(gauge->context, gauge->context->run->limits.quiet);

    polling.pause = polling.longest_pause = 0.1;
    while (polling_goes_on(&polling))
        if (gauge_read(gauge) < 0 || gauge_judge(gauge, goal) < 0)
            return -1;
    return polling_ran_in_full(&polling);
}

static bool was_shown_before(const struct gauge *gauge, const struct value *location)
{
    FOR_ITEMS (value, gauge->passed_over)
        if (value_equal(value, gauge->value))
            return true;
    FOR_EVIDENCE (move, &gauge->run->history)
        if (move->role != ROLE_PROBE && value_equal(response_read(move->exchange, location), gauge->value))
            return true;
    return false;
}

/* A replica that lags may show an old value after a new one, but no longer than `limits.settle`. */
static int watch_past_lag(struct gauge *gauge, const struct goal *goal)
{
    struct finding *finding = &gauge->context->finding, before = *finding;
    const struct value *location = value_get(gauge->probe->request, "value");
    const struct limits *limits = &gauge->context->run->limits;

    if (watch_value(gauge, goal) == 0)
        return 0;
    if (finding->verdict != VERDICT_FAIL || (!location && gauge->count >= goal->least))
        return -1;

    struct finding lapse = *finding;
    bool is_old = !location || !gauge->value || was_shown_before(gauge, location);

    *finding = before;
    if (case_sleep(gauge->context, fmin(limits->settle, limits->max_wait)) < 0 || gauge_read(gauge) < 0 ||
        gauge_judge(gauge, goal) < 0 || watch_value(gauge, goal) < 0)
        return -1;
    if (is_old)
        return 0;
    *finding = lapse;
    return finding_unsure(
        finding, "the probe's reading changed and changed back, as it also would on a replica that lags");
}

static int require_to_stay(struct case_run *run, const struct probe_step *probe, struct gauge *gauges,
                           size_t count, const struct goal *goal)
{
    const struct gauge *slowest = gauges;

    if (gauges->probe->kind == PROBE_VALUE)
        return watch_past_lag(gauges, goal);
    for (size_t i = 0; i < count; i++)
        if (gauges[i].probe->is_shared)
            slowest = &gauges[i];
    if (gauge_let_effects_land(slowest) < 0 ||
        (probe->has_sentinel && sentinel_request(run, gauges->actor, probe->probes) < 0) ||
        case_sleep(&run->context, run->context.run->limits.quiet) < 0)
        return -1;
    for (struct gauge *gauge = gauges; gauge < gauges + count; gauge++) {
        if (gauge_read_past_lag(gauge) < 0)
            return -1;
        /* A state may be read from a replica that lags. */
        if (gauge->probe->kind == PROBE_IN_STATE && goal->least > 0 && gauge->count == 0 &&
            gauge_await(gauge, goal) < 0)
            return -1;
        if (gauge_judge(gauge, goal) < 0 || (gauge->count == 0 && landmarks_confirm_zero(gauge) < 0))
            return -1;
    }
    return 0;
}

static bool is_read_again(const struct probe_step *probe, const struct gauge *gauge, const struct goal *goal)
{
    if (gauge->probe->kind == PROBE_VALUE)
        return probe->is_own_count && goal->least == goal->most;
    return probe->is_final && gauge->probe->kind != PROBE_APPLIED && isfinite(goal->most);
}

static int find_actor(struct actor **out, struct case_run *run, const struct probe_step *probe)
{
    const struct actor *known = run->actors[probe->step.intent->number];
    bool has_resource = probe->is_of_receiver && known && known->latest_event;

    if (has_resource || (probe->probes.count > 0 && probe->probes.items->is_in_place))
        return intent_begin(out, run, probe->step.intent);
    if (intent_set_up(out, run, probe->step.intent) < 0)
        return -1;
    return probe->is_of_receiver ? events_make_resource(run, *out) : 0;
}

static int fill_goal(struct goal *out, struct case_run *run, const struct probe_step *probe,
                     const struct actor *actor, const struct scope *outer)
{
    struct value *variables = value_map(run->context.arena);
    const struct value *matcher;
    struct error err = {0};

    size_t resources = actor->resources;

    FOR_PROBES (each, probe->probes)
        if (each->goes_by_id || each->is_exact)
            resources = actor->has_succeeded;
    if (run->script->is_built_in) {
        value_set(run->context.arena, variables, "succeeded",
                  value_integer(run->context.arena, actor->has_succeeded));
        value_set(run->context.arena, variables, "resources",
                  value_integer(run->context.arena, (long long)resources));
    }
    if (template_fill(&matcher, run->context.arena, probe->value,
                      &(struct scope){outer, .variables = variables}, &err) < 0)
        return finding_error(&run->context.finding, &err);
    *out = goal_of(matcher);
    return 0;
}

static int run_probe(struct case_run *run, const struct step *step)
{
    const struct probe_step *probe = (const struct probe_step *)step;
    struct gauge *gauges = ARENA_ARRAY(run->context.arena, struct gauge, probe->probes.count);
    struct actor *actor;
    struct goal goal;
    size_t count = 0;

    if (find_actor(&actor, run, probe) < 0)
        return -1;

    const struct scope *scope = actor_step_scope(run, actor, &actor->owner->scope);

    if (fill_goal(&goal, run, probe, actor, scope) < 0)
        return -1;
    FOR_PROBES (each, probe->probes) {
        gauges[count] = gauge_of(run, &run->context, actor, each);
        if (each->is_in_place)
            gauges[count].scope = scope;
        count += gauge_can_be_read(&gauges[count]);
    }
    if (count > 0 && await_all(probe, gauges, count, &goal) < 0)
        return -1;
    if (count > 0 && probe->is_final && require_to_stay(run, probe, gauges, count, &goal) < 0)
        return -1;
    for (size_t i = 0; i < count; i++) {
        if (!gauges[i].probe->dependency)
            history_add(&run->history, (struct move){.exchange = gauges[i].reading.exchange});
        if (is_read_again(probe, &gauges[i], &goal))
            claim_make(run, step, &gauges[i], &goal);
    }
    if (probe->into && count > 0)
        intent_set(run->captures, probe->into, gauges->value);
    run->has_asserted |= count > 0;
    if (would_miss_a_second(gauges, count, &goal))
        run->context.finding.needs_probe = true;

    /* A user's step wants the effect at each probe of the list, so one that was not read is no pass. */
    bool lacks_effect = !run->script->is_built_in && count < probe->probes.count && goal.least > 0;

    if (lacks_effect || are_blind(gauges, count, &goal))
        return judge_without_probe(run, probe, actor, &goal);
    return 0;
}

const struct step_kind probe_kind = {.keys = keys,
                                     .size = sizeof(struct probe_step),
                                     .activity = "waiting for the probe",
                                     .only_reads = true,
                                     .parse = parse,
                                     .traits = add_traits,
                                     .run = run_probe};
