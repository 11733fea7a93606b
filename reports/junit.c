/* JUnit XML: a suite for each group of checks, and a case for each check and subject. */
#include "formats.h"

#include "baseline.h"
#include "findings.h"
#include "text.h"

#include <stdint.h>
#include <string.h>

enum { LONGEST_EXCHANGE = 400 };

enum outcome { PASSED, FAILED, ERRED, SKIPPED, OUTCOME_COUNT };

struct tally {
    size_t cases, outcomes[OUTCOME_COUNT];
    double duration_ms;
};

/* What XML 1.0 cannot hold at all, text_visible has already written as an escape. */
static void add_escaped(struct buffer *out, const char *text)
{
    static const char special[] = "&<>\"";
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;"};

    for (const char *at = text_visible(out->arena, text); *at; at++) {
        const char *found = strchr(special, *at);

        if (found)
            buffer_add_string(out, entities[found - special]);
        else
            buffer_add_char(out, *at);
    }
}

static void add_attribute(struct buffer *out, const char *name, const char *value)
{
    if (!*value)
        return;
    buffer_printf(out, " %s=\"", name);
    add_escaped(out, value);
    buffer_add_char(out, '"');
}

static void add_line(struct buffer *out, const char *label, const char *text)
{
    if (!*text)
        return;
    buffer_printf(out, "%s: ", label);
    add_escaped(out, text);
    buffer_add_char(out, '\n');
}

static void add_details(struct buffer *out, const json_t *result, const json_t *check)
{
    static const char *const fields[] = {"expected", "actual", "why", "fix", "probe", "basis", "baseline"};
    const json_t *exchange = check_exchange(result, check);
    const char *summary = exchange_summary(out->arena, exchange);
    size_t shown = text_fit(summary, LONGEST_EXCHANGE);

    add_line(out, verdict_of(check), field_text(check, "message"));
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        add_line(out, fields[i], field_text(check, fields[i]));
    for (const struct detail *each = case_details(out->arena, check, SIZE_MAX); each->label; each++)
        add_line(out, each->label, each->text);
    add_line(out, "contract", check_source(out->arena, check));
    add_line(out, "exchange",
             arena_printf(out->arena, "%.*s%s", (int)shown, summary, summary[shown] ? "…" : ""));
    add_line(out, "again", field_text(exchange, "curl"));
    add_line(out, "rerun", field_text(check, "rerun"));
}

static enum outcome outcome_of(const json_t *result, const json_t *check)
{
    if (field_is(check, "verdict", "pass"))
        return PASSED;
    if (field_is(check, "verdict", "fail"))
        return FAILED;
    if (field_is(check, "verdict", "warn"))
        return json_is_true(json_object_get(result, "strict")) ? FAILED : PASSED;
    if (check_is_required_skip(check))
        return ERRED;
    if (field_is(check, "verdict", "skip") || field_is(check, "verdict", "waived"))
        return SKIPPED;
    return field_is(check, "level", "should") ? SKIPPED : ERRED;
}

/* Why a case was not run, or does not count. */
static const char *skip_message(struct arena *arena, const json_t *check)
{
    const char *message = field_text(check, "message"), *reason = field_text(check, "reason");
    const char *waiver = waiver_text(arena, check);

    if (check_is_required_skip(check))
        reason = "required, but skipped";
    else if (*waiver)
        reason = arena_printf(arena, "waived (%s)", waiver);
    return arena_printf(arena, "%s%s%s", *reason ? reason : verdict_of(check), *message ? ": " : "", message);
}

static void add_outcome(struct buffer *out, const json_t *result, const json_t *check, enum outcome outcome)
{
    static const char *const elements[OUTCOME_COUNT] = {
        [PASSED] = "system-out", [FAILED] = "failure", [ERRED] = "error", [SKIPPED] = "skipped"};
    const char *message = outcome == SKIPPED || check_is_required_skip(check)
                              ? skip_message(out->arena, check)
                              : field_text(check, "message");
    const char *element = elements[outcome];

    buffer_printf(out, "      <%s", element);
    if (outcome == SKIPPED) {
        add_attribute(out, "message", message);
        buffer_add_string(out, "/>\n");
        return;
    }
    if (outcome != PASSED) {
        add_attribute(out, "type", verdict_of(check));
        add_attribute(out, "message", message);
    }
    buffer_add_char(out, '>');
    add_details(out, result, check);
    buffer_printf(out, "</%s>\n", element);
}

static void add_case(struct buffer *out, const json_t *result, const json_t *check, const char *suite)
{
    const char *id = field_text(check, "id"), *subject = field_text(check, "subject");

    buffer_add_string(out, "    <testcase");
    add_attribute(out, "classname", suite);
    add_attribute(out, "name", *subject ? arena_printf(out->arena, "%s [%s]", id, subject) : id);
    buffer_printf(out, " time=\"%.3f\"", field_number(check, "duration_ms") / 1000);
    if (field_is(check, "verdict", "pass") && !json_object_get(check, "basis")) {
        buffer_add_string(out, "/>\n");
        return;
    }
    buffer_add_string(out, ">\n");
    add_outcome(out, result, check, outcome_of(result, check));
    buffer_add_string(out, "    </testcase>\n");
}

static struct tally tally_of(const json_t *result, const json_t *checks)
{
    struct tally tally = {.cases = json_array_size(checks)};

    for (size_t i = 0; i < tally.cases; i++) {
        tally.outcomes[outcome_of(result, json_array_get(checks, i))]++;
        tally.duration_ms += field_number(json_array_get(checks, i), "duration_ms");
    }
    return tally;
}

static void add_opening(struct buffer *out, const char *tag, const char *name, struct tally tally)
{
    buffer_add_string(out, tag);
    add_attribute(out, "name", name);
    buffer_printf(out, " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\" time=\"%.3f\">\n",
                  tally.cases, tally.outcomes[FAILED], tally.outcomes[ERRED], tally.outcomes[SKIPPED],
                  tally.duration_ms / 1000);
}

static const char *suite_key(struct arena *arena, const json_t *check)
{
    const char *group = check_group(arena, check);

    return *group ? group : "kontrak";
}

/* What is wrong with the run that none of its cases would show; else NULL. */
static const char *hidden_trouble(struct arena *arena, const json_t *result)
{
    struct tally tally = tally_of(result, json_object_get(result, "checks"));

    if (*missing_shards_text(arena, result))
        return missing_shards_text(arena, result);
    if (tally.outcomes[FAILED] + tally.outcomes[ERRED] > 0)
        return NULL;
    if (field_number(result, "interrupted") > 0)
        return "the run was interrupted";
    if (result_judged_nothing(result))
        return "nothing was judged";
    return field_is(result, "verdict", "pass") ? NULL : "the run did not pass, though no check failed";
}

/* What is no check goes in a suite without cases, so that it changes no count. */
static void add_remarks(struct buffer *out, const json_t *result)
{
    struct buffer lines = buffer_new(out->arena);
    const json_t *item;
    size_t i;

    add_line(&lines, "share", shard_text(out->arena, result));
    for (const struct detail *each = baseline_details(out->arena, result, SIZE_MAX); each->label; each++)
        add_line(&lines, each->label, each->text);
    json_array_foreach (json_object_get(result, "notes"), i, item)
        add_line(&lines, "note", json_is_string(item) ? json_string_value(item) : "");
    json_array_foreach (json_object_get(result, "checklist"), i, item) {
        const char *attested = attestation_text(out->arena, item);

        if (*attested)
            add_line(&lines, "checklist",
                     arena_printf(out->arena, "%s %s", field_text(item, "id"), attested));
    }
    if (lines.length == 0)
        return;
    add_opening(out, "  <testsuite", "notes", (struct tally){0});
    buffer_printf(out, "    <system-out>%s</system-out>\n  </testsuite>\n", lines.data);
}

void render_junit(struct buffer *out, const json_t *result)
{
    json_t *checks = must_have(json_array()), *suite;
    const char *trouble = hidden_trouble(out->arena, result), *name = field_text(result, "name");

    json_array_extend(checks, json_object_get(result, "checks"));
    if (trouble)
        json_array_append_new(checks, json_pack("{s:s, s:s}", "id", "kontrak.run", "message", trouble));

    json_t *suites = checks_grouped(out->arena, checks, suite_key);
    struct tally total = tally_of(result, checks);

    /* Checks run side by side, so their times add up to more than the run's. */
    total.duration_ms = field_number(result, "duration_ms");
    buffer_add_string(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    add_opening(out, "<testsuites", *name ? name : "kontrak", total);
    json_object_foreach (suites, name, suite) {
        add_opening(out, "  <testsuite", name, tally_of(result, suite));
        for (size_t i = 0; i < json_array_size(suite); i++)
            add_case(out, result, json_array_get(suite, i), name);
        buffer_add_string(out, "  </testsuite>\n");
    }
    add_remarks(out, result);
    buffer_add_string(out, "</testsuites>\n");
    json_decref(checks);
}
