/* storm: HOW (for built-in checks)
 * Sends fresh intents as fast as they go. Each form starts from whatever the one before left of the limit,
 * since every wait for it to come back costs a window.
 *
 *   full            Uses up the limit, waits as told, and sends one request. Once the window is over, sends
 *                   four times the limit, and again a window later if that misses the quota or meets errors.
 *   until-refused   Until one whose effects can be counted is refused. That one is then the step's intent.
 *   rest            Waits until the limit that the case used up is back.
 *
 * With `beside`, that intent's identity sends half the limit while the first is refused. With `disguise`,
 * requests in that disguise are sent between plain ones that are refused. */
#include "kontrak/model/storm.h"
#include "kontrak/model/response.h"
#include "kontrak/runtime/crowd.h"
#include "kontrak/script/source.h"

#include <math.h>

/* A storm is this many times the limit. */
enum {
    STORM_FACTOR = 4,
    LARGEST_RACE = 1000,
    FEWEST_LEFT = 3,
    CANDIDATES = 8,
    DISGUISED = 8,
    ENOUGH_REFUSALS = 60
};
/* Requests in flight outside the race. */
enum { NARROW = 32, WIDEST = 256 };

enum form { FORM_FULL, FORM_UNTIL_REFUSED, FORM_REST };

struct storm_step {
    struct step step;
    enum form form;
    size_t limit;
    double window;
    const struct intent_plan *beside;
    const char *disguise;
};

static const struct step_key keys[] = {
    {"storm", "word", NULL}, {"beside", "word", NULL}, {"disguise", "word", NULL}, {0}};

static void parse(struct step *step, struct step_source *source)
{
    static const char *const forms[] = {"full", "until-refused", "rest", NULL};
    struct storm_step *storm = (struct storm_step *)step;
    const char *beside = step_take_text(source, "beside");

    storm->limit = value_size(value_at(source->contract->root, "rate_limit.limit"));
    storm->window = value_seconds(value_at(source->contract->root, "rate_limit.window"));
    storm->form = (enum form)step_take_choice(source, "storm", forms, FORM_FULL);
    storm->disguise = step_take_text(source, "disguise");
    if (beside)
        storm->beside = step_intent_named(source, beside);
    source->the_case->sees_throttling = true;
}

static size_t most_requests(const struct storm_step *storm)
{
    size_t flood = STORM_FACTOR * storm->limit + 1;

    if (storm->form == FORM_REST)
        return 0;
    if (storm->form == FORM_FULL)
        return 3 * flood;
    if (storm->beside)
        return 2 * (flood + storm->limit + 1);
    if (storm->disguise)
        return flood + 2 * (size_t)DISGUISED + 1;
    return flood + CANDIDATES;
}

static void add_traits(struct traits *traits, const struct step *step)
{
    const struct value *operation = step->intent->subject.section;
    double count = (double)most_requests((const struct storm_step *)step);

    traits_intents(traits, step->intent, count);
    traits_calls(traits, operation, count);
    traits_storm(traits, value_get(operation, "request"));
    traits->keeps_time = true;
}

/* Enough to use up a large limit in about ten round trips, before much of it is back. */
static size_t width_for(const struct storm_step *storm)
{
    if (storm->limit <= NARROW)
        return storm->limit;
    return (size_t)fmin(fmax((double)storm->limit / 10, NARROW), WIDEST);
}

static int wait_until(struct case_run *run, double moment, const char *activity)
{
    const double margin = 0.02;

    *run->activity = activity;
    if (case_sleep(&run->context, moment - clock_monotonic()) < 0 || case_sleep(&run->context, margin) < 0)
        return -1;
    *run->activity = "storming";
    return 0;
}

static int await_limit(const struct storm_step *storm, struct case_run *run, double used_at)
{
    return wait_until(run, used_at + storm->window, "waiting for the limit to come back");
}

static int await_idle_window(const struct storm_step *storm, struct case_run *run)
{
    return await_limit(storm, run, run->context.run->last_response_at);
}

/* Sends until a request is refused, or four times the limit. `relief`, or NULL, follows with no gap. */
static int use_up(bool *is_used_up, const struct storm_step *storm, struct case_run *run,
                  struct crowd *relief)
{
    struct crowd scout = {run, storm->step.intent, "flood", .count = 1};
    struct crowd flood = {run,
                          storm->step.intent,
                          "flood",
                          .count = STORM_FACTOR * storm->limit,
                          .stops_at_refusal = true,
                          .relief = relief};

    if (crowd_prepare(&scout) < 0 || crowd_send(&scout, 1, 1) < 0)
        return -1;
    if (!scout.refused &&
        (crowd_prepare(&flood) < 0 || crowd_send(&flood, flood.count, width_for(storm)) < 0))
        return -1;
    *is_used_up = scout.refused || flood.refused;
    return 0;
}

static int get_refused(const struct storm_step *storm, struct case_run *run, struct crowd *relief)
{
    bool is_used_up;

    if (use_up(&is_used_up, storm, run, relief) < 0)
        return -1;
    if (is_used_up)
        return 0;
    return finding_unsure(&run->context.finding, "a storm of %zu requests was never throttled",
                          STORM_FACTOR * storm->limit);
}

static int try_again(struct case_run *run)
{
    run->context.finding.is_worth_another_try = true;
    return finding_unsure(&run->context.finding, "the target did not go on refusing for long enough");
}

static int refuse_intent(const struct storm_step *storm, struct case_run *run)
{
    const struct intent_plan *plan = storm->step.intent;
    struct crowd candidates = {run,
                               plan,
                               "storm",
                               .count = CANDIDATES,
                               .has_baselines = plan->counts_effects,
                               .stops_at_refusal = true};

    if (crowd_prepare(&candidates) < 0 || get_refused(storm, run, &candidates) < 0 ||
        crowd_send(&candidates, CANDIDATES, 1) < 0)
        return -1;
    if (!candidates.refused)
        return try_again(run);
    run->actors[plan->number] = candidates.refused;
    return 0;
}

static int send_disguised(const struct storm_step *storm, struct case_run *run)
{
    struct crowd disguised = {run, storm->step.intent, "disguised", .count = DISGUISED,
                              .disguise = storm->disguise};
    struct crowd plain = {run, storm->step.intent, "plain", .count = DISGUISED, .partner = &disguised};
    struct crowd after = {run, storm->step.intent, "after", .count = 1};
    const size_t both = 2 * (size_t)DISGUISED;

    if (crowd_prepare(&disguised) < 0 || crowd_prepare(&plain) < 0 || crowd_prepare(&after) < 0 ||
        get_refused(storm, run, &plain) < 0 || crowd_send(&plain, both, both) < 0 ||
        crowd_send(&after, 1, 1) < 0)
        return -1;
    if (storm_bypass(&run->history, run->context.run->contract) == BYPASS_UNCLEAR)
        return try_again(run);
    return 0;
}

/* `after` shows that the first identity was refused all the while. */
static int send_beside(bool *was_refused, const struct storm_step *storm, struct case_run *run,
                       const char *label)
{
    size_t half = storm->limit == 1 ? 1 : storm->limit / 2;
    struct crowd beside = {run, storm->beside, label, .count = half};
    struct crowd after = {run, storm->step.intent, "after", .count = half, .stops_at_refusal = true};

    if (crowd_prepare(&beside) < 0 || crowd_prepare(&after) < 0 || get_refused(storm, run, NULL) < 0 ||
        crowd_send(&beside, half, width_for(storm)) < 0 || crowd_send(&after, half, width_for(storm)) < 0)
        return -1;
    *was_refused = beside.refused != NULL;
    return after.refused || beside.refused ? 0 : try_again(run);
}

/* The other tenant may have used up a limit of its own, so a refusal counts only after an idle window. */
static int compare_tenants(const struct storm_step *storm, struct case_run *run)
{
    struct crowd alone = {run, storm->beside, "alone", .count = 1};
    bool was_refused;

    if (send_beside(&was_refused, storm, run, "beside") < 0)
        return -1;
    if (!was_refused)
        return 0;
    if (crowd_prepare(&alone) < 0 || await_idle_window(storm, run) < 0 || crowd_send(&alone, 1, 1) < 0)
        return -1;
    if (alone.refused)
        return finding_unsure(&run->context.finding, "other_tenant is refused with no storm beside it");
    if (storm->limit == 1 && await_idle_window(storm, run) < 0)
        return -1;
    return send_beside(&was_refused, storm, run, "again");
}

/* Leaves the limit whole, but for one request. */
static int come_back(const struct storm_step *storm, struct case_run *run)
{
    struct crowd comeback = {run, storm->step.intent, STORM_COMEBACK, .count = 1};
    const struct run *whole = run->context.run;
    bool is_used_up;
    double asked;

    if (crowd_prepare(&comeback) < 0 || use_up(&is_used_up, storm, run, NULL) < 0)
        return -1;
    double used_at = whole->last_response_at;

    if (!is_used_up)
        return await_limit(storm, run, used_at);
    if (!response_retry_after(&asked, run->last_throttled) || asked > 2 * storm->window + 1)
        asked = storm->window;
    if (asked > whole->limits.max_wait)
        return await_limit(storm, run, used_at);
    if (wait_until(run, used_at + asked, "waiting out Retry-After") < 0 || crowd_send(&comeback, 1, 1) < 0)
        return -1;
    return await_limit(storm, run, comeback.refused ? whole->last_response_at : used_at);
}

/* The race is what crosses the limit, since only there does a counter that is checked and then raised show.
 * It goes over by as many as the target runs at once, less what was left, so little is left for the race. */
static int unleash(const struct storm_step *storm, struct crowd *crowd, bool races)
{
    size_t left = FEWEST_LEFT + storm->limit / 20, ahead = storm->limit > left ? storm->limit - left : 0;
    size_t racing = crowd_width(crowd, (size_t)fmin((double)(crowd->count - ahead), LARGEST_RACE));

    if (races && (crowd_send(crowd, ahead, width_for(storm)) < 0 || crowd_race(crowd, racing) < 0))
        return -1;
    /* A race that a cap has kept small shows too few refusals to judge them by. */
    if (races && racing < ENOUGH_REFUSALS && crowd_send(crowd, ENOUGH_REFUSALS, width_for(storm)) < 0)
        return -1;
    crowd->stops_at_refusal = true;
    return crowd_send(crowd, crowd->count - crowd->sent, races ? width_for(storm) : NARROW);
}

/* At the point of the window just after the first storm ended, so that one edge cannot fall in both. */
static int storm_again(const struct storm_step *storm, struct case_run *run, double ended, bool races,
                       const struct crowd *suspect)
{
    struct crowd crowd = {run, storm->step.intent, "again", .count = STORM_FACTOR * storm->limit,
                          .suspect = suspect};

    if (crowd_prepare(&crowd) < 0 || await_idle_window(storm, run) < 0)
        return -1;
    double now = clock_monotonic(), past = fmod(now - ended, storm->window);

    if (past > storm->window / 4 && await_limit(storm, run, now - past) < 0)
        return -1;
    return unleash(storm, &crowd, races);
}

static int storm_in_full(const struct storm_step *storm, struct case_run *run)
{
    struct crowd crowd = {run, storm->step.intent, "storm", .count = STORM_FACTOR * storm->limit};
    const struct run *whole = run->context.run;

    if (crowd_prepare(&crowd) < 0 || come_back(storm, run) < 0)
        return -1;
    /* A target that cannot take so many connections gets the storm on a few. */
    if (unleash(storm, &crowd, true) < 0) {
        if (run->context.finding.is_worth_another_try)
            return -1;
        run->context.finding = finding_new(run->context.arena);
        return storm_again(storm, run, whole->last_response_at, false, NULL);
    }
    enum quota_fit fit = storm_quota(&run->history, "storm", whole->contract).fit;

    if (crowd_is_suspect(&crowd))
        return storm_again(storm, run, whole->last_response_at, true, &crowd);
    if (fit == QUOTA_OVER || fit == QUOTA_UNDER)
        return storm_again(storm, run, whole->last_response_at, true, NULL);
    return 0;
}

static int run_storm(struct case_run *run, const struct step *step)
{
    const struct storm_step *storm = (const struct storm_step *)step;

    if (storm->form == FORM_FULL)
        return storm_in_full(storm, run);
    /* A limit of one has no room for what was sent since the refusal. */
    if (storm->form == FORM_REST && (storm->limit == 1 || !run->last_throttled))
        return await_idle_window(storm, run);
    if (storm->form == FORM_REST)
        return await_limit(storm, run, run->last_throttled->finished);
    if (storm->beside)
        return compare_tenants(storm, run);
    if (storm->disguise)
        return send_disguised(storm, run);
    return refuse_intent(storm, run);
}

const struct step_kind storm_kind = {.keys = keys,
                                     .size = sizeof(struct storm_step),
                                     .activity = "storming",
                                     .parse = parse,
                                     .traits = add_traits,
                                     .run = run_storm};
