#include "kontrak/result/baseline.h"

#include "kontrak/base/kept.h"
#include "kontrak/result/field.h"
#include "kontrak/result/notes.h"
#include "kontrak/result/verdict.h"
#include "kontrak/result/waivers.h"

static json_t *by_key(struct arena *arena, const json_t *checks)
{
    json_t *index = json_kept(arena, json_object()), *check;
    size_t i;

    json_array_foreach (checks, i, check)
        json_object_set(index, check_key(arena, check), check);
    return index;
}

static json_t *name_of(const json_t *check)
{
    return json_pack("{ss ss}", "id", field_text(check, "id"), "subject", field_text(check, "subject"));
}

/* NULL for a result that lists no findings. A failure that names no case is the case "". */
static json_t *cases_of(struct arena *arena, const json_t *check)
{
    const json_t *findings = json_object_get(check, "findings"), *finding;
    json_t *cases = json_kept(arena, json_array());
    size_t i;

    if (!findings)
        return NULL;
    json_array_foreach (findings, i, finding)
        json_array_append_new(cases, json_string(field_text(finding, "case")));
    if (json_array_size(cases) == 0)
        json_array_append_new(cases, json_string(""));
    return cases;
}

/* An object with a list for each case. NULL for a result that lists no findings. */
static json_t *symptoms_of(struct arena *arena, const json_t *check)
{
    const json_t *findings = json_object_get(check, "findings"), *finding;
    json_t *by_case = json_kept(arena, json_object());
    size_t i;

    json_array_foreach (findings, i, finding)
        if (json_is_array(json_object_get(finding, "symptoms")))
            json_object_set(by_case, field_text(finding, "case"), json_object_get(finding, "symptoms"));
    return findings ? by_case : NULL;
}

static json_t *set_of(struct arena *arena, const json_t *texts)
{
    json_t *set = json_kept(arena, json_object()), *text;
    size_t i;

    json_array_foreach (texts, i, text)
        if (json_is_string(text))
            json_object_set(set, json_string_value(text), text);
    return set;
}

/* The names that `others` lacks. There are none if either list is unknown. */
static json_t *names_beyond(struct arena *arena, const json_t *names, const json_t *others)
{
    json_t *beyond = json_kept(arena, json_array()), *known = set_of(arena, others), *name;
    size_t i;

    json_array_foreach (names, i, name)
        if (others && json_is_string(name) && !json_object_get(known, json_string_value(name)))
            json_array_append(beyond, name);
    return beyond;
}

static const char *unwaived_verdict(const json_t *check)
{
    if (json_object_get(check, "waived_from"))
        return field_is(check, "waived_from", "warn") ? "warn" : "fail";
    if (!field_is(check, "verdict", "waived"))
        return field_text(check, "verdict");
    return field_is(check, "level", "should") ? "warn" : "fail";
}

/* A watcher's pass in some shards says nothing of the others, and responses do not show a second effect. */
static bool proves_fix(const json_t *result, const json_t *check)
{
    return field_is(check, "verdict", "pass") && !field_is(check, "basis", "responses") &&
           field_number(json_object_get(result, "shard"), "count") <= 1 &&
           json_array_size(json_object_get(result, "missing_shards")) == 0;
}

const json_t *baseline_from_result(struct arena *arena, const json_t *earlier)
{
    const json_t *checks = json_object_get(earlier, "checks"), *index = by_key(arena, checks);
    json_t *accepted = json_array(), *each;
    size_t i;

    json_array_foreach (checks, i, each) {
        if (!verdict_is_broken(each))
            continue;
        json_t *entry = name_of(each);

        json_object_update_new(entry,
                               json_pack("{ss sO* sO* sO*}", "verdict", unwaived_verdict(each), "cases",
                                         cases_of(arena, each), "symptoms", symptoms_of(arena, each), "until",
                                         json_object_get(json_object_get(each, "waiver"), "until")));
        json_object_update_new(entry,
                               json_pack("{sO*}", "chance_cases", json_object_get(each, "chance_cases")));
        json_array_append_new(accepted, entry);
    }
    /* What it knew from a baseline of its own, and did not judge, is still known. */
    json_array_foreach (json_object_get(json_object_get(earlier, "baseline"), "accepted"), i, each) {
        const json_t *check = json_object_get(index, check_key(arena, each));

        if (check && !verdict_is_broken(check) && !proves_fix(earlier, check))
            json_array_append(accepted, each);
    }
    return json_kept(arena,
                     json_pack("{ss ss so}", "started", field_text(earlier, "started"), "contract_digest",
                               field_text(earlier, "contract_digest"), "accepted", accepted));
}

void baseline_lift(json_t *result)
{
    json_t *check, *finding;
    size_t i, j;

    json_array_foreach (json_object_get(result, "checks"), i, check) {
        if (field_is(check, "baseline", "known") && json_object_get(check, "waived_from")) {
            json_object_set_new(check, "verdict", json_string(unwaived_verdict(check)));
            json_object_del(check, "waived_from");
            json_object_del(check, "waiver");
        }
        json_object_del(check, "baseline");
        json_array_foreach (json_object_get(check, "findings"), j, finding) {
            json_object_del(finding, "baseline");
            json_object_del(finding, "new_symptoms");
        }
    }
    json_object_del(result, "baseline");
}

/* A warning does not cover a failure, and a waiver's last day is not put off by a baseline. A search stops
 * at a rule's first fault, which may be another in each run. */
static bool can_cover(const json_t *entry, const json_t *check, const json_t *result)
{
    return verdict_rank(entry) >= verdict_rank(check) && !json_object_get(check, "search") &&
           !waiver_has_expired(entry, field_text(result, "started"));
}

/* Of a case that the baseline has. */
static json_t *new_symptoms(struct arena *arena, const json_t *finding, const json_t *entry)
{
    const json_t *by_case = json_object_get(entry, "symptoms");
    const json_t *known = json_object_get(by_case, field_text(finding, "case"));

    if (by_case && !known)
        known = json_kept(arena, json_array());
    return names_beyond(arena, json_object_get(finding, "symptoms"), known);
}

/* A case that only comes up by chance is new only if the baseline's run met it too, and it held there. */
static json_t *new_cases(struct arena *arena, const json_t *check, const json_t *entry)
{
    const json_t *unlisted = names_beyond(arena, cases_of(arena, check), json_object_get(entry, "cases"));
    const json_t *unmet =
        names_beyond(arena, json_object_get(check, "chance_cases"), json_object_get(entry, "chance_cases"));

    return names_beyond(arena, unlisted, unmet);
}

/* Marks each finding as new or known, and returns whether all are known. */
static bool compare_findings(struct arena *arena, json_t *check, const json_t *entry, bool is_covered)
{
    const json_t *fresh = set_of(arena, new_cases(arena, check, entry));
    bool are_known = is_covered && json_object_size(fresh) == 0;
    json_t *finding;
    size_t i;

    json_array_foreach (json_object_get(check, "findings"), i, finding) {
        bool is_known = is_covered && !json_object_get(fresh, field_text(finding, "case"));
        json_t *symptoms = new_symptoms(arena, finding, entry);

        if (is_known && json_array_size(symptoms) > 0) {
            json_object_set(finding, "new_symptoms", symptoms);
            is_known = are_known = false;
        }
        json_object_set_new(finding, "baseline", json_string(is_known ? "known" : "new"));
    }
    return are_known;
}

static void compare(struct arena *arena, json_t *result, json_t *check, const json_t *entry)
{
    bool is_known = compare_findings(arena, check, entry, can_cover(entry, check, result));
    const char *standing = is_known ? "known" : "new";

    json_object_set_new(check, "baseline", json_string(standing));
    json_array_append_new(json_object_get(json_object_get(result, "baseline"), standing), name_of(check));
    if (!is_known)
        return;
    waiver_grant(check, json_kept(arena, json_pack("{ss}", "reason", "baseline")));
    /* With its known cases set aside, what is left of the check is a doubt. */
    if (json_array_size(json_object_get(check, "unjudged")) > 0) {
        json_object_set_new(check, "verdict", json_string("inconclusive"));
        json_object_del(check, "waiver");
    }
}

/* A case that a broken check no longer lists may not have come up, so it is gone, not fixed. */
static void follow_up(struct arena *arena, json_t *result, const json_t *entry, const json_t *check)
{
    json_t *record = json_object_get(result, "baseline"), *name = json_kept(arena, name_of(entry));

    if (!verdict_is_broken(check)) {
        json_array_append(json_object_get(record, proves_fix(result, check) ? "fixed" : "unjudged"), name);
        return;
    }
    json_t *present = cases_of(arena, check), *each;
    size_t i;

    json_array_foreach (json_object_get(check, "unjudged"), i, each)
        json_array_append(present, json_object_get(each, "case"));
    json_t *gone = names_beyond(arena, json_object_get(entry, "cases"), present);

    if (json_array_size(gone) == 0)
        return;
    json_object_set(name, "cases", gone);
    json_array_append(json_object_get(record, "gone"), name);
}

void baseline_apply(json_t *result, const json_t *baseline)
{
    struct arena *arena = arena_new();
    json_t *checks = json_object_get(result, "checks"), *accepted = json_object_get(baseline, "accepted");
    json_t *entries = by_key(arena, accepted), *index = by_key(arena, checks), *each;
    json_t *claim = json_kept(arena, json_pack("{ss}", "verdict", field_text(result, "verdict")));
    json_t *record = json_pack("{ss ss s[] s[] s[] s[] s[] sO*}", "started", field_text(baseline, "started"),
                               "contract_digest", field_text(baseline, "contract_digest"), "new", "known",
                               "fixed", "gone", "unjudged", "accepted", accepted);
    size_t i;

    /* A verdict that a file claims beyond its checks is not one that a baseline knows. */
    verdicts_conclude(result);
    bool claims_worse = verdict_rank(claim) > verdict_rank(result);

    notes_drop_derived(result);
    baseline_lift(result);
    json_object_set_new(result, "baseline", record);
    json_array_foreach (checks, i, each)
        if (field_is(each, "verdict", "fail") || field_is(each, "verdict", "warn"))
            compare(arena, result, each, json_object_get(entries, check_key(arena, each)));
    json_array_foreach (accepted, i, each)
        follow_up(arena, result, each, json_object_get(index, check_key(arena, each)));
    notes_derive(result);
    verdicts_conclude(result);
    if (claims_worse && verdict_rank(claim) > verdict_rank(result))
        json_object_update(result, claim);
    arena_free(arena);
}
