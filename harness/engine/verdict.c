#include "kontrak/engine/verdict.h"

#include <stdbool.h>
#include <string.h>

static bool has(const json_t *object, const char *key, const char *text)
{
    const char *found = json_string_value(json_object_get(object, key));

    return found && strcmp(found, text) == 0;
}

static bool was_judged(const json_t *check)
{
    return !has(check, "verdict", "skip") && !has(check, "verdict", "inconclusive");
}

static const char *item_status(const json_t *item, const json_t *checks)
{
    bool is_judged = false, is_whole = true;
    const json_t *id, *check;
    size_t i, j;

    json_array_foreach (json_object_get(item, "checks"), i, id) {
        bool is_listed = false;

        json_array_foreach (checks, j, check) {
            if (!json_equal(json_object_get(check, "id"), id))
                continue;
            if (has(check, "verdict", "fail"))
                return "fail";
            is_listed = true;
            is_judged |= was_judged(check);
            is_whole &= has(check, "verdict", "pass") || has(check, "reason", "not-applicable");
        }
        is_whole &= is_listed;
    }
    return !is_judged ? "untested" : is_whole ? "pass" : "partial";
}

static const char *run_verdict(const json_t *result)
{
    bool is_strict = json_is_true(json_object_get(result, "strict"));
    bool is_judged = false, is_unsure = json_object_get(result, "interrupted") != NULL;
    const json_t *check;
    size_t i;

    json_array_foreach (json_object_get(result, "checks"), i, check) {
        if (has(check, "verdict", "fail") || (is_strict && has(check, "verdict", "warn")))
            return "fail";
        is_judged |= was_judged(check);
        is_unsure |= has(check, "verdict", "inconclusive") && has(check, "level", "must");
    }
    return is_judged && !is_unsure ? "pass" : "inconclusive";
}

void verdicts_conclude(json_t *result)
{
    json_t *item;
    size_t i;

    json_array_foreach (json_object_get(result, "checklist"), i, item)
        json_object_set_new(item, "status",
                            json_string(item_status(item, json_object_get(result, "checks"))));
    json_object_set_new(result, "verdict", json_string(run_verdict(result)));
}

int verdict_exit_status(const json_t *result)
{
    json_int_t signal_number = json_integer_value(json_object_get(result, "interrupted"));

    if (signal_number > 0)
        return EXIT_SIGNAL_BASE + (int)signal_number;
    return has(result, "verdict", "pass")   ? EXIT_PASSED
           : has(result, "verdict", "fail") ? EXIT_FAILED
                                            : EXIT_INCONCLUSIVE;
}
