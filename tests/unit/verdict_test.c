#include "../support/testing.h"

#include "kontrak/data/json.h"
#include "kontrak/result/verdict.h"

/* `members` are a result's, to which a checklist item of the checks a and b is added. */
static void assert_concludes(const char *members, int exit_status, const char *item_status)
{
    const char *text = arena_printf(test_arena, "{checklist: [{checks: [a, b]}], %s}", members);
    json_t *result = json_loads(json_text(test_arena, yaml(text)), 0, NULL);

    verdicts_conclude(result);
    assert_int_equal(verdict_exit_status(result), exit_status);
    assert_string_equal(
        json_string_value(json_object_get(json_array_get(json_object_get(result, "checklist"), 0), "status")),
        item_status);
    json_decref(result);
}

#define A_PASSES "checks: [{id: a, verdict: pass}, "

TEST(an_item_passes_only_if_all_that_applies_passed)
{
    assert_concludes(A_PASSES "{id: b, verdict: pass}]", EXIT_PASSED, "pass");
    assert_concludes(A_PASSES "{id: b, verdict: skip, reason: not-applicable}]", EXIT_PASSED, "pass");
    assert_concludes(A_PASSES "{id: b, verdict: skip, reason: missing}]", EXIT_PASSED, "partial");
    assert_concludes(A_PASSES "]", EXIT_PASSED, "partial");
}

TEST(a_failure_outweighs_doubt_and_a_warning_fails_only_a_strict_run)
{
    assert_concludes("checks: [{id: a, verdict: inconclusive, level: must}, {id: b, verdict: fail}]",
                     EXIT_FAILED, "fail");
    assert_concludes(A_PASSES "{id: b, verdict: warn}]", EXIT_PASSED, "partial");
    assert_concludes(A_PASSES "{id: b, verdict: warn}], strict: true", EXIT_FAILED, "partial");
}

TEST(doubt_about_a_must_or_nothing_judged_is_no_pass)
{
    assert_concludes(A_PASSES "{id: b, verdict: inconclusive, level: must}]", EXIT_INCONCLUSIVE, "partial");
    assert_concludes(A_PASSES "{id: b, verdict: inconclusive, level: should}]", EXIT_PASSED, "partial");
    assert_concludes("checks: [{id: a, verdict: skip}]", EXIT_INCONCLUSIVE, "untested");
    assert_concludes(A_PASSES "], interrupted: 2", EXIT_SIGNAL_BASE + 2, "partial");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(an_item_passes_only_if_all_that_applies_passed),
        CASE(a_failure_outweighs_doubt_and_a_warning_fails_only_a_strict_run),
        CASE(doubt_about_a_must_or_nothing_judged_is_no_pass),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
