#include "kontrak/result/verdict.h"

#include "kontrak/base/arena.h"
#include "kontrak/result/field.h"

int verdict_rank(const json_t *check)
{
    static const char *const verdicts[] = {"skip", "pass", "waived", "inconclusive", "warn", "fail"};

    for (size_t rank = 0; rank < COUNT_OF(verdicts); rank++)
        if (field_is(check, "verdict", verdicts[rank]))
            return (int)rank;
    return -1;
}

static bool was_judged(const json_t *check)
{
    return !field_is(check, "verdict", "skip") && !field_is(check, "verdict", "inconclusive");
}

bool verdict_is_broken(const json_t *check)
{
    return field_is(check, "verdict", "fail") || field_is(check, "verdict", "warn") ||
           field_is(check, "verdict", "waived") || field_is(check, "baseline", "known");
}

bool verdict_is_left_to_shard(const json_t *check)
{
    return json_object_get(check, "shard") && field_is(check, "verdict", "skip");
}

bool verdict_lacks_required(const json_t *check)
{
    return json_is_true(json_object_get(check, "required")) && !was_judged(check) &&
           !verdict_is_left_to_shard(check);
}

/* What the checks with one id came to, over all their subjects. */
enum { HAS_FAILED = 1, HAS_JUDGED = 2, HAS_GAP = 4 };

static json_t *standings_of(const json_t *checks)
{
    json_t *standings = must_have(json_object());
    const json_t *check;
    size_t i;

    json_array_foreach (checks, i, check) {
        const char *id = field_text(check, "id");
        bool is_whole = field_is(check, "verdict", "pass") || field_is(check, "reason", "not-applicable");

        json_object_set_new(standings, id,
                            json_integer(json_integer_value(json_object_get(standings, id)) |
                                         (field_is(check, "verdict", "fail") ? HAS_FAILED : 0) |
                                         (was_judged(check) ? HAS_JUDGED : 0) | (is_whole ? 0 : HAS_GAP)));
    }
    return standings;
}

static const char *item_status(const json_t *item, const json_t *standings)
{
    json_int_t all = 0;
    const json_t *id;
    size_t i;

    json_array_foreach (json_object_get(item, "checks"), i, id) {
        const json_t *standing = json_object_get(standings, json_string_value(id));

        all |= standing ? json_integer_value(standing) : HAS_GAP;
    }
    if (all & HAS_FAILED)
        return "fail";
    if (!(all & HAS_JUDGED))
        return json_object_get(item, "attestation") ? "attested" : "untested";
    return all & HAS_GAP ? "partial" : "pass";
}

static const char *run_verdict(const json_t *result)
{
    bool is_strict = json_is_true(json_object_get(result, "strict"));
    bool is_unsure = json_object_get(result, "interrupted") ||
                     json_array_size(json_object_get(result, "missing_shards")) > 0;
    bool is_judged = false;
    const json_t *check;
    size_t i;

    json_array_foreach (json_object_get(result, "checks"), i, check) {
        if (field_is(check, "verdict", "fail") || (is_strict && field_is(check, "verdict", "warn")))
            return "fail";
        is_judged |= was_judged(check);
        is_unsure |= field_is(check, "verdict", "inconclusive") && !field_is(check, "level", "should");
        is_unsure |= verdict_lacks_required(check);
    }
    return is_judged && !is_unsure ? "pass" : "inconclusive";
}

void verdicts_conclude(json_t *result)
{
    json_t *standings = standings_of(json_object_get(result, "checks")), *item;
    size_t i;

    json_array_foreach (json_object_get(result, "checklist"), i, item)
        json_object_set_new(item, "status", json_string(item_status(item, standings)));
    json_decref(standings);
    json_object_set_new(result, "verdict", json_string(run_verdict(result)));
}

int verdict_exit_status(const json_t *result)
{
    json_int_t signal_number = json_integer_value(json_object_get(result, "interrupted"));

    if (signal_number > 0)
        return EXIT_SIGNAL_BASE + (int)signal_number;
    return field_is(result, "verdict", "pass")   ? EXIT_PASSED
           : field_is(result, "verdict", "fail") ? EXIT_FAILED
                                                 : EXIT_INCONCLUSIVE;
}
