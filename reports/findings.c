#include "findings.h"

#include "baseline.h"
#include "kontrak/base/clock.h"
#include "kontrak/result/verdict.h"

#include <string.h>

enum { MOST_SHARDS_NAMED = 20 };

/* In the order of the findings and of the summary's counts. */
static const struct kind {
    const char *label, *counted;
    bool is_finding;
} kinds[] = {
    {"PASS", "passed", false},
    {"FAIL", "failed", true},
    {"WARN", "warned", true},
    {"INCONCLUSIVE", "inconclusive", true},
    {"REQUIRED", "required but skipped", true},
    {"WAIVED", "waived", true},
    {"SKIP", "skipped", false},
};

bool check_is_required_skip(const json_t *check)
{
    return field_is(check, "verdict", "skip") && verdict_lacks_required(check);
}

bool check_is_of_control(const json_t *check)
{
    return json_is_true(json_object_get(check, "control"));
}

static const struct kind *kind_of(const json_t *check)
{
    const char *name = check_is_required_skip(check) ? "required" : verdict_of(check);
    const struct kind *kind = kinds;

    while (strcasecmp(kind->label, name) != 0)
        kind++;
    return kind;
}

const char *finding_label(const json_t *check_or_result)
{
    return kind_of(check_or_result)->label;
}

const char *waiver_text(struct arena *arena, const json_t *check)
{
    const json_t *waiver = json_object_get(check, "waiver");
    struct buffer out = buffer_new(arena);

    add_clause(&out, "", prefixed(arena, "until ", field_text(waiver, "until")));
    add_clause(&out, ": ", field_text(waiver, "reason"));
    return out.data;
}

const char *attestation_text(struct arena *arena, const json_t *item)
{
    const json_t *attestation = json_object_get(item, "attestation");
    struct buffer out = buffer_new(arena);

    add_clause(&out, "", prefixed(arena, "by ", field_text(attestation, "by")));
    add_clause(&out, " ", prefixed(arena, "on ", field_text(attestation, "date")));
    add_clause(&out, ": ", field_text(attestation, "evidence"));
    return prefixed(arena, "attested ", out.data);
}

const char *shard_text(struct arena *arena, const json_t *result)
{
    const json_t *shard = json_object_get(result, "shard");
    double index = field_number(shard, "index"), count = field_number(shard, "count");

    return index > 0 && count > 0 ? arena_printf(arena, "shard %.0f of %.0f", index, count) : "";
}

const char *missing_shards_text(struct arena *arena, const json_t *result)
{
    const json_t *missing = json_object_get(result, "missing_shards");
    size_t count = json_array_size(missing);
    struct buffer numbers = buffer_new(arena);

    if (count == 0)
        return "";
    if (count > MOST_SHARDS_NAMED)
        return arena_printf(arena, "%zu shards are missing", count);
    for (size_t i = 0; i < count; i++)
        add_clause(&numbers, ", ", arena_printf(arena, "%g", json_number_value(json_array_get(missing, i))));
    return arena_printf(arena, count == 1 ? "shard %s is missing" : "shards %s are missing", numbers.data);
}

/* Results with one cause share a key, and any other has a key of its own. */
static const char *finding_key(struct arena *arena, const json_t *check)
{
    const char *message = field_text(check, "message");
    bool may_share_cause = check_is_of_control(check) || field_is(check, "verdict", "inconclusive") ||
                           check_is_required_skip(check);

    if (!kind_of(check)->is_finding)
        return NULL;
    if (*message && may_share_cause)
        return arena_printf(arena, "%s %s %s", finding_label(check), waiver_text(arena, check), message);
    return arena_printf(arena, "%p", (const void *)check);
}

const json_t *result_findings(struct arena *arena, const json_t *result)
{
    json_t *groups = checks_grouped(arena, json_object_get(result, "checks"), finding_key), *group;
    json_t *findings = json_kept(arena, json_array());
    const char *key;

    for (const struct kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++)
        json_object_foreach (groups, key, group)
            if (kind_of(json_array_get(group, 0)) == kind)
                json_array_append(findings, group);
    return findings;
}

static bool is_one_check(struct arena *arena, const json_t *finding)
{
    return field_is(json_array_get(finding, 0), "id", checks_joined(arena, finding, "id"));
}

const char *finding_name(struct arena *arena, const json_t *finding)
{
    return is_one_check(arena, finding) ? field_text(json_array_get(finding, 0), "id")
                                        : count_text(arena, (double)json_array_size(finding), "check");
}

struct details {
    struct arena *arena;
    struct detail *items;
    size_t count;
};

static void add_detail(struct details *details, const char *label, const char *text, enum detail_kind kind)
{
    struct detail detail = {label, text, kind};

    if (*text)
        ARENA_PUSH(details->arena, details->items, details->count, detail);
}

static const struct detail *end_details(struct details *details)
{
    struct detail end = {0};

    ARENA_PUSH(details->arena, details->items, details->count, end);
    return details->items;
}

/* Its message is left out where the check's own has said it. */
static const char *case_text(struct arena *arena, const json_t *check, const json_t *broken)
{
    const char *name = field_text(broken, "case"), *message = field_text(broken, "message");

    if (!*name)
        return message;
    if (strstr(field_text(check, "message"), message))
        return name;
    return arena_printf(arena, "%s: %s", name, message);
}

static void add_new_symptoms(struct details *details, const json_t *broken)
{
    struct arena *arena = details->arena;
    struct buffer symptoms = buffer_new(arena);
    const char *name = field_text(broken, "case");
    const json_t *each;
    size_t i;

    json_array_foreach (json_object_get(broken, "new_symptoms"), i, each)
        add_clause(&symptoms, ", ", json_is_string(each) ? json_string_value(each) : "");
    if (symptoms.length > 0)
        add_detail(details, "changed",
                   arena_printf(arena, "%s broke in the baseline too, but this symptom is new: %s",
                                *name ? name : "it", symptoms.data),
                   DETAIL_PROSE);
}

static void add_cases(struct details *details, const json_t *check, size_t most)
{
    const json_t *cases = json_object_get(check, "findings"), *each;
    size_t changed = 0, shown = 0, i;

    json_array_foreach (cases, i, each)
        if (json_object_get(each, "new_symptoms") && changed++ < most)
            add_new_symptoms(details, each);
    /* The check's message has told of a lone case. */
    if (json_array_size(cases) < 2 && !json_object_get(check, "unjudged"))
        return;
    json_array_foreach (json_object_get(check, "unjudged"), i, each)
        if (i < most)
            add_detail(details, "unjudged", case_text(details->arena, NULL, each), DETAIL_PROSE);
    json_array_foreach (cases, i, each)
        if (!field_is(each, "baseline", "known") && shown++ < most)
            add_detail(details, field_is(each, "baseline", "new") ? "new" : "case",
                       case_text(details->arena, check, each), DETAIL_PROSE);
    json_array_foreach (cases, i, each)
        if (field_is(each, "baseline", "known") && shown++ < most)
            add_detail(details, "known", case_text(details->arena, check, each), DETAIL_PROSE);
    if (shown > most)
        add_detail(details, "cases", arena_printf(details->arena, "and %zu more", shown - most),
                   DETAIL_PROSE);
}

const struct detail *case_details(struct arena *arena, const json_t *check, size_t most_cases)
{
    struct details details = {.arena = arena};

    add_cases(&details, check, most_cases);
    return end_details(&details);
}

const struct detail *finding_details(struct arena *arena, const json_t *result, const json_t *finding,
                                     size_t most_cases)
{
    const json_t *check = json_array_get(finding, 0), *search = json_object_get(check, "search");
    const char *message = field_text(check, "message"), *probe = field_text(check, "probe");
    bool is_one = is_one_check(arena, finding), is_skip = check_is_required_skip(check);
    /* A check's advice is about its own rule, which a check that is blocked or in doubt never came to. */
    bool gives_advice =
        *probe || (is_one && !check_is_of_control(check) && !field_is(check, "verdict", "inconclusive"));
    struct details details = {.arena = arena};

    if (is_skip)
        message = arena_printf(arena, "required, but skipped%s", prefixed(arena, ": ", message));
    add_detail(&details, "", message, DETAIL_PROSE);
    add_detail(&details, "waiver", waiver_text(arena, check), DETAIL_PROSE);
    add_detail(&details, "moves", field_text(search, "moves"), DETAIL_PROSE);
    add_detail(&details, "expected", field_text(check, "expected"), DETAIL_PROSE);
    add_detail(&details, "actual", field_text(check, "actual"), DETAIL_PROSE);
    add_cases(&details, check, most_cases);
    if (gives_advice)
        add_detail(&details, "fix", field_text(check, "fix"), DETAIL_PROSE);
    add_detail(&details, "add", probe, DETAIL_TO_PASTE);
    /* Where only the probe is lacking, the responses were right. */
    if (!*probe)
        add_detail(&details, "exchange", exchange_summary(arena, check_exchange(result, check)),
                   DETAIL_EXCERPT);
    if (search)
        add_detail(&details, "seed", arena_printf(arena, "%.0f", field_number(search, "seed")), DETAIL_PROSE);
    add_detail(&details, "saved", field_text(search, "saved"), DETAIL_TO_PASTE);
    if (is_one || *probe)
        add_detail(&details, "contract", check_source(arena, check), DETAIL_TO_PASTE);
    if (!is_one)
        add_detail(&details, is_skip ? "checks" : "blocked", checks_joined(arena, finding, "id"),
                   DETAIL_PROSE);
    add_detail(&details, "rerun", field_text(check, "rerun"), DETAIL_TO_PASTE);
    return end_details(&details);
}

static const char *pass_key(struct arena *arena, const json_t *check)
{
    (void)arena;
    return field_is(check, "verdict", "pass") ? field_text(check, "id") : NULL;
}

json_t *result_passes(struct arena *arena, const json_t *result)
{
    return checks_grouped(arena, json_object_get(result, "checks"), pass_key);
}

static bool is_plain_skip(const json_t *check)
{
    return field_is(check, "verdict", "skip") && !check_is_required_skip(check);
}

static const char *missing_key(struct arena *arena, const json_t *check)
{
    if (!is_plain_skip(check) || !*field_text(check, "missing"))
        return NULL;
    if (*field_text(check, "turned_off"))
        return arena_printf(arena, "%s is false", field_text(check, "turned_off"));
    return arena_printf(arena, "add %s", field_text(check, "missing"));
}

static const char *other_skip_key(struct arena *arena, const json_t *check)
{
    if (!is_plain_skip(check) || missing_key(arena, check))
        return NULL;
    if (verdict_is_left_to_shard(check))
        return "in other shards";
    if (field_is(check, "reason", "not-applicable"))
        return "not applicable";
    return field_is(check, "reason", "deselected") ? "deselected" : "not run";
}

json_t *result_skips(struct arena *arena, const json_t *result)
{
    const json_t *checks = json_object_get(result, "checks");
    json_t *groups = checks_grouped(arena, checks, missing_key);

    json_object_update(groups, checks_grouped(arena, checks, other_skip_key));
    return groups;
}

const char *skips_text(struct arena *arena, const json_t *group)
{
    const json_t *first = json_array_get(group, 0);

    if (field_is(first, "reason", "deselected") || verdict_is_left_to_shard(first))
        return count_text(arena, (double)json_array_size(group), "check");
    return checks_joined(arena, group, "id");
}

static void add_counts(struct buffer *line, const json_t *checks)
{
    size_t counts[COUNT_OF(kinds)] = {0};

    for (size_t i = 0; i < json_array_size(checks); i++)
        counts[kind_of(json_array_get(checks, i)) - kinds]++;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (counts[i] > 0)
            add_clause(line, ", ", arena_printf(line->arena, "%zu %s", counts[i], kinds[i].counted));
}

static void add_idle_waivers(struct buffer *line, const json_t *result, const char *status)
{
    size_t count = result_count_waivers(result, status);

    if (count > 0)
        add_clause(line, "; ",
                   count_text(line->arena, (double)count, arena_printf(line->arena, "%s waiver", status)));
}

const char *result_summary(struct arena *arena, const json_t *result)
{
    struct buffer line = buffer_new(arena);
    bool has_requests = field_number(result, "requests") > 0;

    add_counts(&line, json_object_get(result, "checks"));
    if (result_judged_nothing(result))
        add_clause(&line, "; ", "nothing was judged");
    if (json_is_true(json_object_get(result, "strict")) && result_count(result, "warn") > 0)
        add_clause(&line, "; ", "warnings fail under --strict");
    add_clause(&line, "; ", baseline_summary(arena, result));
    add_idle_waivers(&line, result, "expired");
    add_idle_waivers(&line, result, "unused");
    add_clause(&line, "; ", shard_text(arena, result));
    add_clause(&line, "; ", missing_shards_text(arena, result));
    if (field_number(result, "interrupted") > 0)
        add_clause(&line, "; ", "interrupted");
    if (has_requests)
        add_clause(&line, "; ", count_text(arena, field_number(result, "requests"), "request"));
    if (json_is_number(json_object_get(result, "duration_ms")))
        add_clause(&line, has_requests ? " in " : "; ",
                   duration_text(arena, field_number(result, "duration_ms") / 1000));
    return line.data;
}
