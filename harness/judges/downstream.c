/* {downstream: RULE}, about the calls that met a stub:
 *   same-body    a key comes again only with the same request
 *   one-id       the copies that succeeded name one resource
 *   leaves       the target left the first within twice `timeout`
 *   waits        the second came no sooner than the first's Retry-After
 *   bounded      there were at most `max_attempts` within `limits.settle`, and the request got a response */
#include "judges.h"

#include "kontrak/base/clock.h"
#include "kontrak/data/json.h"
#include "kontrak/model/dependency.h"

#include <string.h>

/* What a stub asks for, in seconds. */
enum { RETRY_AFTER = 1 };

static bool met_stub(const struct move *move)
{
    return move->exchange->dependency && move->exchange->attempt > 0;
}

static bool is_same_request(struct exchange *a, struct exchange *b)
{
    if (strcmp(a->url, b->url) != 0)
        return false;
    if (exchange_fields(a) && exchange_fields(b))
        return value_equal(exchange_fields(a), exchange_fields(b));
    return bytes_equal(a->request.body, b->request.body);
}

static int judge_same_body(struct judge_input *input, struct exchange *first)
{
    FOR_EVIDENCE (move, input->history) {
        struct exchange *call = move->exchange;

        if (!met_stub(move) || !first->key || !call->key || strcmp(call->key, first->key) != 0 ||
            is_same_request(first, call))
            continue;
        finding_cite(input->finding, call);
        finding_compare(input->finding, first->request.body.data, call->request.body.data);
        input->finding->fix =
            "Build the call once, and store it or derive it from the request, so that each attempt has "
            "the same body. A provider refuses a used key with another one.";
        return finding_fail(input->finding, "the key came to %s again with another request",
                            call->dependency);
    }
    return 0;
}

static int judge_one_id(struct judge_input *input)
{
    const struct move *first = NULL;

    FOR_EVIDENCE (move, input->history) {
        if (move->role != ROLE_REQUEST || !move->is_admitted || !move->id)
            continue;
        if (!first)
            first = move;
        if (value_equal(first->id, move->id))
            continue;
        finding_cite(input->finding, move->exchange);
        finding_compare(input->finding, json_describe(input->finding->arena, first->id),
                        json_describe(input->finding->arena, move->id));
        return finding_fail(input->finding, "copies of one request made two resources");
    }
    return 0;
}

static int judge_leaves(struct judge_input *input, struct exchange *first, const struct value *dependency)
{
    struct finding *finding = input->finding;
    double longest = 2 * value_seconds(value_get(dependency, "timeout"));

    if (first->finished > 0 && first->finished - first->started <= longest)
        return 0;
    finding_cite(finding, first);
    finding_compare(
        finding, arena_printf(finding->arena, "a hang-up within %s", duration_text(finding->arena, longest)),
        "none");
    return finding_fail(finding, "the target still waited for %s after twice its timeout", first->dependency);
}

static int judge_waits(struct judge_input *input, const struct exchange *first)
{
    struct finding *finding = input->finding;

    FOR_EVIDENCE (move, input->history) {
        double gap = move->exchange->started - first->finished;

        if (!met_stub(move) || gap < 0 || gap >= RETRY_AFTER - EARLINESS_ALLOWED)
            continue;
        finding_cite(finding, move->exchange);
        finding_compare(finding, "a wait of 1s", duration_text(finding->arena, gap));
        return finding_fail(finding, "the target called %s again before Retry-After was over",
                            first->dependency);
    }
    return 0;
}

static int judge_bounded(struct judge_input *input, const struct exchange *first,
                         const struct value *dependency)
{
    struct finding *finding = input->finding;
    double settle = value_seconds(value_at(input->contract, "limits.settle"));
    size_t most = value_size(value_get(dependency, "max_attempts")), count = 0;
    struct exchange *request = NULL;

    FOR_EVIDENCE (move, input->history) {
        if (move_is_named(move, "first"))
            request = move->exchange;
        /* Beyond `settle`, only a request that is still running is watched. */
        if (!met_stub(move) ||
            (move->started > first->started + settle && !(request && move->started < request->finished)))
            continue;
        if (++count <= most)
            continue;
        finding_cite(finding, move->exchange);
        finding_compare(finding, arena_printf(finding->arena, "at most %zu calls (max_attempts)", most),
                        arena_printf(finding->arena, "%zu within %s", count,
                                     duration_text(finding->arena, move->started - first->started)));
        return finding_fail(finding, "one request called %s more often than max_attempts", first->dependency);
    }
    if (!request || request->status)
        return 0;
    finding_cite(finding, request);
    finding_compare(finding, "a response within limits.timeout", request->failure);
    return finding_fail(finding, "the request got no response while %s was down", first->dependency);
}

int judge_downstream(struct judge_input *input)
{
    struct exchange *first = NULL;

    FOR_EVIDENCE (move, input->history)
        if (!first && met_stub(move))
            first = move->exchange;
    if (!first)
        return finding_unsure(input->finding, "no call was faulted");

    const struct value *dependency = dependency_of_route(input->contract, first->dependency);

    if (value_is_text(input->rule, "same-body"))
        return judge_same_body(input, first);
    if (value_is_text(input->rule, "one-id"))
        return judge_one_id(input);
    if (value_is_text(input->rule, "leaves"))
        return judge_leaves(input, first, dependency);
    if (value_is_text(input->rule, "waits"))
        return judge_waits(input, first);
    return judge_bounded(input, first, dependency);
}
