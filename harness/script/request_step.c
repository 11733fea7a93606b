#include "kontrak/script/request_step.h"

#include <string.h>

const struct step_key request_step_keys[] = {
    {"expect", "expect", "What the responses must be like."},
    {"capture", "captures", "Variables to take from the response."},
    {"repeat", "count", "How many copies are sent."},
    {"concurrency", "count", "How many of those are in flight."},
    {"together", "boolean", "Whether they are all released at one instant."},
    {"until", "period", "How long it is sent again for expect to hold."},
    {"hold", "duration", "How long expect must then go on holding."},
    {"hangup", "duration", "Closes the connection this long after the request has left."},
    {"raw", "boolean", NULL},
    {0},
};

static bool is_on(const struct request_step *step, const struct step_source *source, const char *key)
{
    return strcmp(key, "together") == 0 ? step->is_together : step_has(source, key);
}

static void check_pairs(const struct request_step *step, struct step_source *source)
{
    static const char *const needs[][2] = {{"together", "repeat"}, {"concurrency", "repeat"}};
    static const char *const excludes[][2] = {
        {"together", "concurrency"}, {"together", "until"}, {"together", "hold"},
        {"until", "repeat"},         {"hold", "repeat"},    {"hangup", "expect"},
        {"hangup", "capture"},       {"hangup", "until"},   {"hangup", "hold"}};
    static const char *const pacing[] = {"together", "concurrency", "until", "hold"};

    for (size_t i = 0; i < COUNT_OF(pacing) && source->is_in_race; i++)
        if (step_has(source, pacing[i]))
            step_refuse(source, pacing[i], "cannot stand in a race, which releases all copies at once");
    for (size_t i = 0; i < COUNT_OF(excludes); i++)
        if (is_on(step, source, excludes[i][0]) && is_on(step, source, excludes[i][1]))
            step_refuse(source, excludes[i][0], "cannot go with \"%s\"", excludes[i][1]);
    for (size_t i = 0; i < COUNT_OF(needs); i++)
        if (is_on(step, source, needs[i][0]) && !is_on(step, source, needs[i][1]))
            step_refuse(source, needs[i][0], "needs \"%s\"", needs[i][1]);
    if (!step_has(source, "expect") && (step->until.is_given || step->hold.is_given))
        step_refuse(source, step->until.is_given ? "until" : "hold", "needs \"expect\"");
    if (step->expect.tally_count > 0 && !step->repeat.is_given && !source->is_in_race)
        step_refuse(source, "expect", "has a tally, which needs \"repeat\" or a race");
}

double request_step_copies(const struct request_step *step, const struct contract *contract)
{
    if (step->repeat.late)
        return contract_budget(contract->root);
    return step->repeat.is_given ? step->repeat.value : 1;
}

/* A few copies that expect a 4xx are a race for one winner. More than the limit, or than a built-in check
 * sends at once, are a storm. */
static bool makes_storm(const struct expectation *expect, double copies, const struct contract *contract)
{
    const struct value *limit = value_at(contract->root, "rate_limit.limit");

    if (expect->names_throttling)
        return copies > 1;
    return expect->names_4xx && (copies > value_double(value_at(contract->root, "limits.duplicates")) ||
                                 (limit && copies > value_double(limit)));
}

void request_step_meet_throttling(struct request_step *step, const struct expectation *expect, double copies,
                                  struct step_source *source)
{
    step->is_raw |= expect->names_throttling || expect->names_4xx;
    step->is_storm |= makes_storm(expect, copies, source->contract);
    source->the_case->sees_throttling |= step->is_raw;
}

void request_step_parse(struct request_step *step, struct step_source *source, bool must_succeed)
{
    step->repeat = step_take_quantity(source, "repeat");
    step->concurrency = step_take_quantity(source, "concurrency");
    step->until = step_take_quantity(source, "until");
    step->hold = step_take_quantity(source, "hold");
    step->hangup = step_take_quantity(source, "hangup");
    step->is_together = step_take_flag(source, "together");
    step->expect = expectation_parse(source);
    if (source->the_case->script->has_history && !source->the_case->invariant_of)
        must_succeed = false;
    if (!step->expect.is_given && must_succeed && !step->hangup.is_given && !source->is_in_race)
        step->expect = (struct expectation){
            .is_given = true, .is_implied = true, .names_status = true, .outcomes = OUTCOMES_ADMITTED};
    step->captures = step_take(source, "capture");
    FOR_MEMBERS (capture, step->captures)
        step_declare(source, capture->key->text);
    check_pairs(step, source);

    step->step.asserts = step->expect.is_given;
    step->step.can_fail_check = step->captures || (step->expect.is_given && !step->expect.is_implied);
    step->is_in_race = source->is_in_race;
    step->is_raw = step_take_flag(source, "raw") || source->follows_retry_after;
    request_step_meet_throttling(step, &step->expect, request_step_copies(step, source->contract), source);
}

void request_step_traits(struct traits *traits, const struct request_step *step, const struct value *request)
{
    if (step->is_storm)
        traits_storm(traits, request);
    /* Other checks would use up the limit that it counts on. */
    traits->runs_alone |= step->expect.names_throttling;
    if (step->until.is_given || step->hold.is_given)
        traits->polled++;
}
