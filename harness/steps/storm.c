/* storm: HOW (for built-in checks)
 * Sends fresh intents as fast as they go, after an idle window.
 *   full            four times the limit
 *   until-refused   until one whose effects can be counted is refused; that one is then the step's intent
 * With `beside`, that intent's identity then sends half the limit, labelled "beside", and the first identity
 * a few more, labelled "after", to show that it was refused all the while. */
#include "kontrak/client/send.h"
#include "kontrak/model/response.h"
#include "kontrak/runtime/fan_out.h"
#include "kontrak/runtime/intents.h"
#include "kontrak/runtime/operation.h"
#include "kontrak/script/source.h"

/* A storm is this many times the limit, and then a few requests whose effects can be counted. */
enum { STORM_FACTOR = 4, CANDIDATES = 8 };
enum { MAX_WIDTH = 32, SETUPS_AT_ONCE = 8 };

struct storm_step {
    struct step step;
    size_t limit;
    bool stops_at_refusal;
    const struct intent_plan *beside;
};

struct crowd {
    struct case_run *run;
    const struct intent_plan *plan;
    const char *label;
    bool has_baselines, stops_at_refusal;
    struct actor **actors, *refused;
    size_t count;
    struct crowd *relief; /* takes over once a request is refused */
    size_t relieved;
};

static const struct step_key keys[] = {{"storm", "word", NULL}, {"beside", "word", NULL}, {0}};

static void parse(struct step *step, struct step_source *source)
{
    static const char *const kinds[] = {"full", "until-refused", NULL};
    struct storm_step *storm = (struct storm_step *)step;
    const char *beside = step_take_text(source, "beside");

    storm->limit = value_size(value_at(source->contract->root, "rate_limit.limit"));
    storm->stops_at_refusal = step_take_choice(source, "storm", kinds, 0) == 1;
    if (beside)
        storm->beside = step_intent_named(source, beside);
    source->the_case->sees_throttling = true;
}

static void add_traits(struct traits *traits, const struct step *step)
{
    const struct storm_step *storm = (const struct storm_step *)step;
    const struct value *operation = step->intent->subject.section;
    double count =
        (double)(STORM_FACTOR * storm->limit + CANDIDATES + (storm->beside ? storm->limit + 1 : 0));

    traits_intents(traits, step->intent, count);
    traits_calls(traits, operation, count);
    traits_storm(traits, value_get(operation, "request"));
    traits->keeps_time = true;
}

static int prepare_one(struct case_context *context, size_t index, void *argument)
{
    struct crowd *crowd = argument;

    return intent_make_another(&crowd->actors[index], crowd->run, context, crowd->plan, crowd->has_baselines);
}

static int prepare(struct crowd *crowd)
{
    struct case_context *context = &crowd->run->context;

    if (client_afford(context, crowd->count) < 0)
        return -1;
    crowd->actors = ARENA_ARRAY(context->arena, struct actor *, crowd->count);
    return fan_out(context, crowd->count, SETUPS_AT_ONCE, prepare_one, crowd);
}

static int send_one(struct case_context *context, size_t index, void *argument)
{
    struct crowd *crowd = argument;

    if (crowd->refused && crowd->relief)
        return crowd->relieved < crowd->relief->count ? send_one(context, crowd->relieved++, crowd->relief)
                                                      : 1;
    if (crowd->refused && crowd->stops_at_refusal)
        return 1;

    struct attempt attempt = {.actor = crowd->actors[index]};
    struct outgoing outgoing;
    struct value *overrides;

    operation_aim(&outgoing, &overrides, context, attempt.actor,
                  route_of_request(crowd->plan->subject.section));
    outgoing.label = crowd->label;
    outgoing.is_raw = outgoing.is_storm = true;
    if (client_send(&attempt.exchange, context, &outgoing) < 0)
        return -1;
    history_add(&crowd->run->history, actor_absorb(crowd->run, &attempt));
    if (!crowd->refused && response_is_throttled(attempt.exchange, context->run->contract))
        crowd->refused = attempt.actor;
    exchange_release(attempt.exchange);
    return 0;
}

static int unleash(struct crowd *crowd, size_t width)
{
    return fan_out(&crowd->run->context, crowd->count, width < MAX_WIDTH ? width : MAX_WIDTH, send_one,
                   crowd);
}

static int idle(struct case_run *run)
{
    *run->activity = "waiting for an idle window";

    int rc = case_await_idle_window(&run->context);

    *run->activity = "storming";
    return rc;
}

static int storm_until_refused(const struct storm_step *storm, struct crowd crowd)
{
    struct case_run *run = crowd.run;
    struct finding *finding = &run->context.finding;
    size_t half = storm->beside ? (storm->limit + (storm->limit == 1)) / 2 : 0;
    struct crowd candidates = {run,  crowd.plan,         "storm", crowd.plan->counts_effects,
                               true, .count = CANDIDATES};
    struct crowd beside = {run, storm->beside, "beside", .count = half};
    struct crowd after = {run, crowd.plan, "after", .stops_at_refusal = true, .count = half};

    crowd.relief = &candidates;
    if (prepare(&crowd) < 0 || prepare(&candidates) < 0 || prepare(&beside) < 0 || prepare(&after) < 0 ||
        idle(run) < 0 || unleash(&crowd, storm->limit) < 0)
        return -1;
    if (!crowd.refused)
        return finding_unsure(finding, "a storm of %zu requests was never throttled", crowd.count);
    if (!candidates.refused && crowd.relieved < candidates.count &&
        send_one(&run->context, crowd.relieved, &candidates) < 0)
        return -1;
    if (unleash(&beside, half) < 0 || unleash(&after, half) < 0)
        return -1;
    if (!candidates.refused || (storm->beside && !after.refused)) {
        finding->is_worth_another_try = true;
        return finding_unsure(finding, "the target did not go on refusing for long enough");
    }
    run->actors[crowd.plan->number] = candidates.refused;
    return 0;
}

static int run_storm(struct case_run *run, const struct step *step)
{
    const struct storm_step *storm = (const struct storm_step *)step;
    struct crowd crowd = {run, step->intent, "storm", .count = STORM_FACTOR * storm->limit};

    if (storm->stops_at_refusal)
        return storm_until_refused(storm, crowd);
    return prepare(&crowd) < 0 || idle(run) < 0 ? -1 : unleash(&crowd, crowd.count);
}

const struct step_kind storm_kind = {.keys = keys,
                                     .size = sizeof(struct storm_step),
                                     .activity = "storming",
                                     .parse = parse,
                                     .traits = add_traits,
                                     .run = run_storm};
