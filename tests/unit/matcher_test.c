#include "../support/testing.h"

#include "kontrak/model/matcher.h"

static enum match match(const char *matcher, const char *subject, enum subject_kind kind)
{
    const char *why;

    return matcher_test(&why, test_arena, yaml(matcher), subject ? yaml(subject) : NULL, kind);
}

TEST(each_operator_takes_one_value_and_refuses_another)
{
    static const char *const rows[][3] = {
        {"10", "10.00", "'10'"},
        {"{a: 1}", "{a: 1}", "{a: 1, b: 2}"},
        {"{equals: {gt: 1}}", "{gt: 1}", "2"},
        {"{not_equals: a}", "b", "a"},
        {"{one_of: [a, 2]}", "2", "b"},
        {"{matches: ^req_}", "req_1", "a_req_1"},
        {"{contains: b}", "abc", "ac"},
        {"{contains: 2}", "[1, 2]", "[12]"},
        {"{contains: {a: 1}}", "{a: 1, b: 2}", "{a: 2}"},
        {"{type: integer}", "3", "3.5"},
        {"{type: null}", "null", "'null'"},
        {"{length: 2}", "éé", "é"},
        {"{length: {ge: 1}}", "[a]", "[]"},
        {"{gt: 9007199254740992}", "9007199254740993", "9007199254740992"},
        {"{ge: 1, lt: 3}", "1", "3"},
        {"{le: 5}", "5", "'4'"},
    };

    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (match(rows[i][0], rows[i][1], SUBJECT_JSON) != MATCH_YES ||
            match(rows[i][0], rows[i][2], SUBJECT_JSON) != MATCH_NO)
            fail_msg("%s should take %s and refuse %s", rows[i][0], rows[i][1], rows[i][2]);
}

TEST(what_is_absent_meets_only_exists_false)
{
    assert_int_equal(match("{exists: false}", NULL, SUBJECT_JSON), MATCH_YES);
    assert_int_equal(match("{exists: false}", "[]", SUBJECT_MATCHES), MATCH_YES);
    assert_int_equal(match("{exists: false}", "null", SUBJECT_JSON), MATCH_NO);
    assert_int_equal(match("{not_equals: a}", NULL, SUBJECT_JSON), MATCH_NO);
    assert_int_equal(match("null", NULL, SUBJECT_JSON), MATCH_NO);
}

TEST(text_stands_for_what_it_spells)
{
    assert_int_equal(match("true", "'true'", SUBJECT_TEXT), MATCH_YES);
    assert_int_equal(match("{gt: 9}", "'10'", SUBJECT_TEXT), MATCH_YES);
    assert_int_equal(match("{gt: 9}", "soon", SUBJECT_TEXT), MATCH_NO);
}

TEST(a_matcher_that_cannot_be_worked_out_is_no_verdict)
{
    assert_int_equal(match("{matches: '('}", "a", SUBJECT_JSON), MATCH_UNKNOWN);
    assert_int_equal(match("{gt: soon}", "1", SUBJECT_JSON), MATCH_UNKNOWN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(each_operator_takes_one_value_and_refuses_another),
        CASE(what_is_absent_meets_only_exists_false),
        CASE(text_stands_for_what_it_spells),
        CASE(a_matcher_that_cannot_be_worked_out_is_no_verdict),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
