#include "kontrak/runtime/expect.h"

#include "kontrak/model/matcher.h"
#include "kontrak/model/memory_budget.h"
#include "kontrak/model/response.h"

static int differ(struct case_context *context, struct exchange *exchange, struct mismatch mismatch)
{
    finding_cite(&context->finding, exchange);
    finding_compare(&context->finding, mismatch.expected, mismatch.actual);
    return finding_fail(&context->finding, "%s was not as expected in the response to %s %s", mismatch.what,
                        exchange->method, exchange->url);
}

static int check_matchers(const struct expectation *expect, struct case_context *context,
                          struct exchange *exchange, const struct scope *scope)
{
    const struct value *matchers = expect->matchers;
    struct mismatch mismatch;
    struct error err = {0};

    if (case_interrupted(context) < 0)
        return -1;
    if (expect->has_templates && template_fill(&matchers, exchange->arena, matchers, scope, &err) < 0)
        return finding_error(&context->finding, &err);

    enum match match = response_meets(&mismatch, exchange, matchers);

    if (match == MATCH_YES)
        return 0;
    if (match == MATCH_NO)
        return differ(context, exchange, mismatch);
    finding_cite(&context->finding, exchange);
    return finding_unsure(&context->finding, "%s could not be judged: %s", mismatch.what, mismatch.expected);
}

int expectation_check(const struct expectation *expect, struct case_context *context,
                      const struct attempt *attempt, const struct scope *scope)
{
    struct exchange *exchange = attempt->exchange;

    if (expect->is_given && !expect->names_status && exchange->status >= 500)
        return differ(
            context, exchange,
            (struct mismatch){"the status", "no 5xx", arena_printf(context->arena, "%d", exchange->status)});
    if (expect->outcomes && !attempt_is(attempt, expect->outcomes, context->run->contract))
        return attempt_fail(context, attempt, expect->outcomes);
    return expect->matchers ? check_matchers(expect, context, exchange, scope) : 0;
}

struct tally *tally_new(struct arena *arena, const struct expectation *expect)
{
    if (expect->tally_count == 0)
        return NULL;

    struct tally *tally = ARENA_NEW(arena, struct tally);

    tally->expect = expect;
    tally->counts = ARENA_ARRAY(arena, size_t, expect->tally_count);
    return tally;
}

void tally_add(struct tally *tally, const struct attempt *attempt, const struct value *contract)
{
    size_t status = (size_t)attempt->exchange->status;

    if (!tally)
        return;
    tally->by_status[status < COUNT_OF(tally->by_status) ? status : 0]++;
    for (size_t i = 0; i < tally->expect->tally_count; i++) {
        const struct tally_rule *rule = &tally->expect->tally[i];

        if (rule->outcomes ? attempt_is(attempt, rule->outcomes, contract)
                           : status_matches(rule->name, (int)status))
            tally->counts[i]++;
    }
}

static const char *describe_statuses(struct arena *arena, const struct tally *tally)
{
    struct buffer text = buffer_new(arena);

    for (size_t status = 1; status < COUNT_OF(tally->by_status); status++)
        if (tally->by_status[status] > 0)
            buffer_printf(&text, "%s%zu of %zu", text.length ? ", " : "", tally->by_status[status], status);
    return text.length ? text.data : "no response";
}

int tally_check(const struct tally *tally, struct case_context *context, const struct scope *scope)
{
    struct finding *finding = &context->finding;
    struct arena *arena = context->arena;
    struct error err = {0};

    for (size_t i = 0; tally && i < tally->expect->tally_count; i++) {
        const struct tally_rule *rule = &tally->expect->tally[i];
        const struct value *matcher;
        const char *why;

        if (template_fill(&matcher, arena, rule->matcher, scope, &err) < 0)
            return finding_error(finding, &err);

        enum match match = matcher_test(&why, arena, matcher,
                                        value_integer(arena, (long long)tally->counts[i]), SUBJECT_TEXT);

        if (match == MATCH_UNKNOWN)
            return finding_unsure(finding, "the tally of %s could not be judged: %s", rule->name->text, why);
        if (match == MATCH_YES)
            continue;
        finding_compare(finding, arena_printf(arena, "%s of %s", why, rule->name->text),
                        describe_statuses(arena, tally));
        return finding_fail(finding, "the tally of %s was %zu", rule->name->text, tally->counts[i]);
    }
    return 0;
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

static int take_one(struct case_run *run, struct finding *finding, const struct member *capture,
                    struct exchange *exchange)
{
    size_t blind_reads = exchange->blind_reads;
    const struct value *found = captured(exchange, capture->value);

    if (found && !memory_budget_allows_copy(found)) {
        exchange_note_unread(exchange, memory_budget_is_spent);
        found = NULL;
    }
    intent_set(run->captures, capture->key->text, found);
    if (found || finding->verdict != VERDICT_PASS)
        return 0;
    if (exchange->blind_reads > blind_reads)
        return finding_unread(finding, exchange);
    finding_cite(finding, exchange);
    finding_compare(
        finding,
        arena_printf(finding->arena, "a value at %s", location_describe(finding->arena, capture->value)),
        "nothing");
    return finding_fail(finding, "the capture \"%s\" found nothing", capture->key->text);
}

int captures_take(struct case_run *run, struct case_context *context, const struct value *captures,
                  struct exchange *exchange, const struct scope *scope)
{
    struct error err = {0};
    int rc = 0;

    if (captures && template_fill(&captures, exchange->arena, captures, scope, &err) < 0)
        return finding_error(&context->finding, &err);
    FOR_MEMBERS (capture, captures)
        if (take_one(run, &context->finding, capture, exchange) < 0)
            rc = -1;
    return rc;
}

int quantity_get(double *out, struct case_context *context, struct quantity quantity,
                 const struct scope *scope)
{
    struct error err = {0};
    struct bytes text;

    if (quantity.is_given && !quantity.late)
        *out = quantity.value;
    if (!quantity.late)
        return 0;
    if (template_text(&text, context->arena, quantity.late, scope, NULL, &err) == 0) {
        if (duration_parse(out, text.data))
            return 0;
        error_format(&err, quantity.late->place, "\"%.100s\" is no number or duration", text.data);
    }
    return finding_error(&context->finding, &err);
}

static bool names_gateway_error(const struct value *status)
{
    return status &&
           (status_matches(status, 502) || status_matches(status, 503) || status_matches(status, 504));
}

bool expectation_takes_gateway_error(const struct expectation *expect)
{
    unsigned failures = OUTCOMES(OUTCOME_ANY) | OUTCOMES(OUTCOME_FAILURE) | OUTCOMES(OUTCOME_SAME_FAILURE);

    for (size_t i = 0; i < expect->tally_count; i++)
        if (!expect->tally[i].outcomes && names_gateway_error(expect->tally[i].name))
            return true;
    return (expect->outcomes & failures) || names_gateway_error(value_get(expect->matchers, "status"));
}
