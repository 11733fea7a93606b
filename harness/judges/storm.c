/* storm: the responses to a storm, by the rule `enforced`, `quota`, `retry-after` or `isolation`. */
#include "judges.h"

#include "kontrak/base/clock.h"
#include "kontrak/model/response.h"

#include <math.h>

enum { MAX_POINTS = 2000, SAMPLES_OF_EACH = 3 };

struct census {
    size_t sent, admitted, limited, quota;
    double began, elapsed;
    struct exchange *stray; /* neither admitted nor limited */
};

static const struct value *limit_key(const struct judge_input *input, const char *key)
{
    return value_get(value_get(input->contract, "rate_limit"), key);
}

static bool is_limited(const struct judge_input *input, const struct move *move)
{
    return response_is(move->exchange, limit_key(input, "limited"), input->contract);
}

static struct census count(const struct judge_input *input, const char *label)
{
    struct census census = {.began = INFINITY};
    double ended = 0;

    FOR_EVIDENCE (move, input->history) {
        if (!move_is_named(move, label))
            continue;
        census.sent++;
        if (is_limited(input, move))
            census.limited++;
        else if (move->is_admitted)
            census.admitted++;
        else if (!census.stray)
            census.stray = move->exchange;
        census.began = fmin(census.began, move->exchange->started);
        ended = fmax(ended, move->exchange->finished);
    }
    census.elapsed = fmax(ended - census.began, 0);
    census.quota = value_size(limit_key(input, "limit")) *
                   (size_t)(1 + ceil(census.elapsed / value_seconds(limit_key(input, "window"))));
    return census;
}

/* The figure stands for the whole storm, so a few exchanges of each outcome are evidence enough. */
static void draw(struct judge_input *input, const struct census *census)
{
    static const char *const outcomes[] = {"limited", "admitted", "other"};
    struct arena *arena = input->finding->arena;
    struct value *points = value_list(arena);
    size_t seen[COUNT_OF(outcomes)] = {0}, passed = 0;

    FOR_EVIDENCE (move, input->history) {
        if (!move_is_named(move, "storm"))
            continue;
        size_t outcome = is_limited(input, move) ? 0 : move->is_admitted ? 1 : 2;

        if (seen[outcome]++ < SAMPLES_OF_EACH)
            finding_cite(input->finding, move->exchange);
        if (passed++ % (1 + (census->sent - 1) / MAX_POINTS) != 0)
            continue;
        struct value *point = value_list(arena);

        value_append(arena, point,
                     value_integer(arena, llround((move->exchange->started - census->began) * 1000)));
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
                census->sent, census->elapsed, census->admitted, census->limited, ending);
    return verdict == VERDICT_PASS ? 0 : -1;
}

static int judge_quota(struct judge_input *input, const struct census *census)
{
    struct arena *arena = input->finding->arena;

    if (census->admitted > census->quota) {
        finding_compare(input->finding, arena_printf(arena, "at most %zu admitted", census->quota),
                        arena_printf(arena, "%zu admitted", census->admitted));
        return report(input, census, VERDICT_FAIL, "");
    }
    if (census->limited == 0)
        return report(input, census, VERDICT_INCONCLUSIVE, "; the storm did not pass the quota");
    if (census->admitted == 0)
        return report(input, census, VERDICT_INCONCLUSIVE, "; something else is using up the limit");
    return report(input, census, VERDICT_PASS, "");
}

static int judge_enforced(struct judge_input *input, const struct census *census)
{
    struct arena *arena = input->finding->arena;

    if (census->stray) {
        finding_cite(input->finding, census->stray);
        finding_compare(input->finding,
                        arena_printf(arena, "a success, or limited (%s)",
                                     outcome_describe(arena, limit_key(input, "limited"))),
                        response_describe(arena, census->stray, input->contract));
        return report(input, census, VERDICT_FAIL, "; the rest got something else");
    }
    return census->limited > 0 && census->admitted > 0 ? report(input, census, VERDICT_PASS, "")
                                                       : judge_quota(input, census);
}

static int judge_retry_after(struct judge_input *input, const struct census *census)
{
    struct arena *arena = input->finding->arena;
    double longest = 2 * value_seconds(limit_key(input, "window")) + 1, seconds;

    FOR_EVIDENCE (move, input->history) {
        if (!is_limited(input, move))
            continue;
        bool is_well_formed = response_retry_after(&seconds, move->exchange);

        if (is_well_formed && seconds <= longest)
            continue;
        const char *text = message_header(arena, &move->exchange->response, "Retry-After");

        finding_cite(input->finding, move->exchange);
        finding_compare(
            input->finding,
            arena_printf(arena, "whole seconds or an HTTP date, within %s", duration_text(arena, longest)),
            text ? text : "no Retry-After");
        return finding_fail(input->finding, "%s",
                            !text            ? "a refusal has no Retry-After"
                            : is_well_formed ? "a refusal's Retry-After is too far off"
                                             : "a refusal's Retry-After is malformed");
    }
    return census->limited > 0 ? 0 : finding_unsure(input->finding, "no request was refused");
}

static int judge_isolation(struct judge_input *input)
{
    struct census census = count(input, "beside");
    struct arena *arena = input->finding->arena;

    FOR_EVIDENCE (move, input->history)
        if (move_is_named(move, "beside"))
            finding_cite(input->finding, move->exchange);
    if (census.limited > 0) {
        finding_compare(input->finding, arena_printf(arena, "%zu admitted", census.sent),
                        arena_printf(arena, "%zu admitted", census.admitted));
        return finding_fail(input->finding, "one tenant's storm got another tenant refused");
    }
    return census.stray || census.sent == 0
               ? finding_unsure(input->finding, "the other tenant's requests did not succeed")
               : 0;
}

int judge_storm(struct judge_input *input)
{
    struct census census = count(input, "storm");

    draw(input, &census);
    if (value_is_text(input->rule, "isolation"))
        return judge_isolation(input);
    if (value_is_text(input->rule, "retry-after"))
        return judge_retry_after(input, &census);
    return (value_is_text(input->rule, "quota") ? judge_quota : judge_enforced)(input, &census);
}
