/* A step's `expect` and `capture`. */
#include "step.h"

#include "kontrak/data/jsonpath.h"
#include "kontrak/model/memory_budget.h"
#include "kontrak/model/response.h"

int step_expect(const struct step *step, struct case_context *context, struct exchange *exchange,
                const struct scope *scope)
{
    const struct value *expect = step_get(step, "expect");
    struct mismatch mismatch;
    struct error err = {0};

    if (!expect)
        return 0;
    if (case_interrupted(context) < 0)
        return -1;
    if (template_fill(&expect, exchange->arena, expect, scope, &err) < 0)
        return finding_error(&context->finding, &err);
    enum match match = response_meets(&mismatch, exchange, expect);

    if (match == MATCH_YES)
        return 0;
    finding_cite(&context->finding, exchange);
    if (match == MATCH_UNKNOWN)
        return finding_unsure(&context->finding, "%s could not be judged: %s", mismatch.what,
                              mismatch.expected);
    finding_compare(&context->finding, mismatch.expected, mismatch.actual);
    return finding_fail(&context->finding, "%s was not as expected in the response to %s %s", mismatch.what,
                        exchange->method, exchange->url);
}

/* Unlike a contract's locations, a capture takes a null, and all the matches of a path that may have many. */
static const struct value *captured(struct exchange *exchange, const struct value *location)
{
    const struct jsonpath *path;
    struct error ignored;

    if (!value_is(location, VALUE_STRING))
        return response_read(exchange, location);
    if (jsonpath_parse(&path, exchange->arena, value_bytes(location), &ignored) < 0)
        return NULL;
    const struct value *found = response_select(exchange, path);

    return jsonpath_is_singular(path) || value_count(found) == 0 ? value_item(found, 0) : found;
}

int step_capture(const struct step *step, struct case_context *context, struct exchange *exchange,
                 const struct scope *scope)
{
    const struct value *captures = step_get(step, "capture");
    struct error err = {0};
    int rc = 0;

    if (captures && template_fill(&captures, exchange->arena, captures, scope, &err) < 0)
        return finding_error(&context->finding, &err);
    FOR_MEMBERS (capture, captures) {
        size_t blind_reads = exchange->blind_reads;
        const struct value *found = captured(exchange, capture->value);

        if (found && !memory_budget_allows_copy(found)) {
            exchange_note_unread(exchange, memory_budget_is_spent);
            found = NULL;
        }
        intent_set(step->actor->intent, capture->key->text, found);
        if (found || rc < 0 || context->finding.verdict != VERDICT_PASS)
            continue;
        if (exchange->blind_reads > blind_reads) {
            rc = finding_unread(&context->finding, exchange);
            continue;
        }
        finding_cite(&context->finding, exchange);
        finding_compare(
            &context->finding,
            arena_printf(context->arena, "a value at %s", location_describe(context->arena, capture->value)),
            "nothing");
        rc = finding_fail(&context->finding, "the capture \"%s\" found nothing", capture->key->text);
    }
    return rc;
}
