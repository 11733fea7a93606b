/* storm: the responses to a storm, by one of the rules at the end of this file. */
#include "kontrak/model/storm.h"
#include "judges.h"
#include "quota_headers.h"

#include "kontrak/base/clock.h"
#include "kontrak/model/response.h"

#include <math.h>
#include <stdint.h>

enum { MAX_POINTS = 2000, SAMPLES_OF_EACH = 3 };

static const struct value *limit_key(const struct judge_input *input, const char *key)
{
    return value_get(value_get(input->contract, "rate_limit"), key);
}

static bool is_limited(const struct judge_input *input, const struct move *move)
{
    return storm_is_limited(move, input->contract);
}

static struct census count(const struct judge_input *input, const char *label)
{
    return storm_count(input->history, label, input->contract);
}

/* What was sent again stands in place of the first. */
static const char *latest(const struct judge_input *input, const char *first)
{
    return history_find(input->history, "again") ? "again" : first;
}

static void cite(struct judge_input *input, const char *label)
{
    FOR_EVIDENCE (move, input->history)
        if (move_is_named(move, label))
            finding_cite(input->finding, move->exchange);
    input->has_chosen_evidence = true;
}

/* The figure stands for the whole storm, so a few exchanges of each outcome are evidence enough. */
static void draw(struct judge_input *input, const char *label)
{
    struct census census = count(input, label);
    static const char *const outcomes[] = {"limited", "admitted", "other"};
    struct arena *arena = input->finding->arena;
    struct value *points = value_list(arena);
    size_t seen[COUNT_OF(outcomes)] = {0}, passed = 0;

    FOR_EVIDENCE (move, input->history) {
        if (!move_is_named(move, label))
            continue;
        size_t outcome = is_limited(input, move) ? 0 : move->is_admitted ? 1 : 2;

        if (seen[outcome]++ < SAMPLES_OF_EACH)
            finding_cite(input->finding, move->exchange);
        if (passed++ % (1 + (census.sent - 1) / MAX_POINTS) != 0)
            continue;
        struct value *point = value_list(arena);

        value_append(arena, point,
                     value_integer(arena, llround((move->exchange->started - census.began) * 1000)));
        value_append(arena, point, value_string(arena, outcomes[outcome]));
        value_append(arena, points, point);
    }
    finding_add_figure(input->finding, "storm", points);
    input->has_chosen_evidence = true;
}

static int report(struct judge_input *input, const struct census *census, enum verdict verdict,
                  const char *ending)
{
    finding_set(input->finding, verdict, "of %zu requests in %.2f s, %zu were admitted and %zu refused%s",
                census->sent, census->ended - census->began, census->admitted, census->limited, ending);
    return verdict == VERDICT_PASS ? 0 : -1;
}

static bool may_share_edge(const struct judge_input *input, const struct census *again)
{
    struct census first = count(input, "storm");
    double window = value_seconds(limit_key(input, "window"));
    double shift = fmod(again->began - first.began, window);

    return storm_quota(input->history, "storm", input->contract).fit != QUOTA_OVER ||
           shift < first.last_admitted - first.began || shift + again->last_admitted - again->began > window;
}

static bool does_each_replica_keep_to(const struct judge_input *input, const char *label, size_t allowed)
{
    const struct value *replicas = value_get(input->contract, "replicas");
    size_t most = 0;

    for (size_t replica = 1; replica <= value_count(replicas); replica++) {
        size_t admitted = 0;

        FOR_EVIDENCE (move, input->history)
            admitted += move_is_named(move, label) && move->is_admitted && move->exchange->replica == replica;
        if (admitted > most)
            most = admitted;
    }
    return most > 0 && most <= allowed;
}

static int judge_quota(struct judge_input *input)
{
    struct arena *arena = input->finding->arena;
    const char *label = latest(input, "storm");
    struct census census = count(input, label);
    struct quota_use use = storm_quota(input->history, label, input->contract);
    const char *admitted = arena_printf(arena, "%zu admitted", use.admitted);

    draw(input, label);
    if (use.fit == QUOTA_UNDER && !history_find(input->history, "again"))
        return report(input, &census, VERDICT_INCONCLUSIVE, "; something else may be using up the limit");
    if (use.fit == QUOTA_UNDER) {
        size_t half = (value_size(limit_key(input, "limit")) + 1) / 2;

        input->finding->fix =
            "Give the limiter room for a burst of rate_limit.limit, or state its real burst "
            "there. If others share the limit, audit when they are idle.";
        finding_compare(input->finding, arena_printf(arena, "at least %zu admitted", half), admitted);
        return report(input, &census, VERDICT_FAIL, ", which is under half of the limit");
    }
    if (use.fit == QUOTA_OVER && may_share_edge(input, &census))
        return report(input, &census, VERDICT_INCONCLUSIVE, "; the edge of a window may explain that");
    if (use.fit != QUOTA_KEPT) {
        finding_compare(input->finding, arena_printf(arena, "at most %zu admitted", use.allowed), admitted);
        if (does_each_replica_keep_to(input, label, use.allowed))
            return report(input, &census, VERDICT_FAIL, ", but only since they went to different replicas");
        return report(input, &census, VERDICT_FAIL, "");
    }
    if (census.limited == 0)
        return report(input, &census, VERDICT_INCONCLUSIVE, "; the storm did not pass the quota");
    if (census.stray && 2 * use.admitted < value_size(limit_key(input, "limit")))
        return report(input, &census, VERDICT_INCONCLUSIVE, "; the rest got something else");
    return report(input, &census, VERDICT_PASS, "");
}

static int blame_stray(struct judge_input *input, const char *label)
{
    struct arena *arena = input->finding->arena;
    struct census census = count(input, label);

    if (!census.stray)
        return 0;
    draw(input, label);
    finding_cite(input->finding, census.stray);
    finding_compare(input->finding,
                    arena_printf(arena, "a success, or limited (%s)",
                                 outcome_describe(arena, limit_key(input, "limited"))),
                    response_describe(arena, census.stray, input->contract));
    return report(input, &census, VERDICT_FAIL, "; the rest got something else");
}

static int judge_enforced(struct judge_input *input)
{
    const char *label = latest(input, "storm");
    struct census census = count(input, label);

    if (blame_stray(input, "storm") < 0 || blame_stray(input, "again") < 0)
        return -1;
    if (census.limited == 0)
        return judge_quota(input);
    draw(input, label);
    if (storm_quota(input->history, label, input->contract).admitted == 0)
        return report(input, &census, VERDICT_INCONCLUSIVE, "; something else is using up the limit");
    return report(input, &census, VERDICT_PASS, "");
}

static int judge_retry_after(struct judge_input *input)
{
    struct arena *arena = input->finding->arena;
    double longest = 2 * value_seconds(limit_key(input, "window")) + 1, seconds;
    size_t refusals = 0;

    draw(input, latest(input, "storm"));
    FOR_EVIDENCE (move, input->history) {
        if (!is_limited(input, move))
            continue;
        refusals++;
        bool is_well_formed = response_retry_after(&seconds, move->exchange);

        if (is_well_formed && seconds <= longest)
            continue;
        const char *text = message_header(arena, &move->exchange->response, "Retry-After");

        finding_cite(input->finding, move->exchange);
        finding_compare(
            input->finding,
            arena_printf(arena, "whole seconds or an HTTP date, within %s", duration_text(arena, longest)),
            text ? text : "no Retry-After");
        if (!text)
            return finding_fail(input->finding, "a refusal has no Retry-After");
        return finding_fail(input->finding, "a refusal's Retry-After is %s",
                            is_well_formed ? "too far off" : "malformed");
    }
    return refusals > 0 ? 0 : finding_unsure(input->finding, "no request was refused");
}

static int judge_recovers(struct judge_input *input)
{
    const struct move *comeback = history_find(input->history, STORM_COMEBACK), *refusal = NULL;

    FOR_EVIDENCE (move, input->history)
        if (move_is_named(move, "flood") && is_limited(input, move) &&
            (!refusal || refusal->exchange->id < move->exchange->id))
            refusal = move;
    input->has_chosen_evidence = true;
    if (!refusal)
        return finding_unsure(input->finding, "no request was refused");
    finding_cite(input->finding, refusal->exchange);
    if (!comeback)
        return finding_unsure(input->finding, "the wait that was asked for is longer than limits.max_wait");
    finding_cite(input->finding, comeback->exchange);
    if (comeback->is_admitted)
        return 0;
    finding_compare(input->finding, "a success",
                    response_describe(input->finding->arena, comeback->exchange, input->contract));
    return finding_fail(input->finding, "a request was not admitted after the wait that was asked for");
}

static int judge_remainder(struct judge_input *input, const struct move *move, const struct remainder *left)
{
    struct arena *arena = input->finding->arena;
    /* An unsigned count that goes below zero comes out just under 2^32 or 2^64. */
    bool has_wrapped = left->remaining > INT32_MAX && left->remaining > left->limit;
    bool is_count = left->remaining >= 0 && !has_wrapped;

    if (is_count && !(move->is_admitted && left->remaining >= left->limit))
        return 0;
    const char *actual = arena_printf(arena, "%s in %s", left->text, left->header);

    finding_cite(input->finding, move->exchange);
    if (!is_count) {
        finding_compare(input->finding, "0 or more", actual);
        return finding_fail(input->finding, "a remaining count is negative, or no number");
    }
    finding_compare(input->finding, arena_printf(arena, "less than %.15g", left->limit), actual);
    return finding_fail(input->finding, "an admitted request was not taken off its remaining count");
}

static int judge_headers(struct judge_input *input)
{
    size_t seen = 0;
    int rc = 0;

    input->has_chosen_evidence = true;
    FOR_EVIDENCE (move, input->history) {
        struct arena *arena = arena_new();
        struct remainders left = quota_headers_read(arena, &move->exchange->response);

        for (size_t i = 0; i < left.count && rc == 0; i++)
            rc = judge_remainder(input, move, &left.items[i]);
        arena_free(arena);
        if (rc < 0)
            return -1;
        if (left.count > 0 && seen++ < SAMPLES_OF_EACH)
            finding_cite(input->finding, move->exchange);
    }
    return seen > 0 ? 0 : finding_skip(input->finding, "no response gives a remaining count");
}

static int judge_bypass(struct judge_input *input)
{
    struct arena *arena = input->finding->arena;
    struct census disguised = count(input, "disguised"), plain = count(input, "plain");

    cite(input, "plain");
    cite(input, "disguised");
    if (storm_bypass(input->history, input->contract) == BYPASS_NONE)
        return 0;
    finding_compare(input->finding,
                    arena_printf(arena, "about as many admitted as plain ones, %zu", plain.admitted),
                    arena_printf(arena, "%zu of %zu admitted", disguised.admitted, disguised.sent));
    return finding_fail(input->finding, "requests got past the limit while plain ones were refused");
}

static int judge_isolation(struct judge_input *input)
{
    const char *label = latest(input, "beside");
    struct census census = count(input, label);
    struct arena *arena = input->finding->arena;

    draw(input, "flood");
    cite(input, label);
    if (census.limited > 0) {
        finding_compare(input->finding, arena_printf(arena, "%zu admitted", census.sent),
                        arena_printf(arena, "%zu admitted", census.admitted));
        return finding_fail(input->finding, "one tenant's storm got another tenant refused");
    }
    if (census.stray || census.sent == 0)
        return finding_unsure(input->finding, "the other tenant's requests did not succeed");
    return 0;
}

int judge_storm(struct judge_input *input)
{
    static const struct {
        const char *name;
        int (*judge)(struct judge_input *input);
    } rules[] = {
        {"enforced", judge_enforced},   {"quota", judge_quota},     {"retry-after", judge_retry_after},
        {"recovers", judge_recovers},   {"headers", judge_headers}, {"bypass", judge_bypass},
        {"isolation", judge_isolation},
    };

    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if (value_is_text(input->rule, rules[i].name))
            return rules[i].judge(input);
    return finding_unsure(input->finding, "the check names no known rule for a storm");
}
