#include "../support/testing.h"

#include "kontrak/data/number.h"

TEST(only_json_grammar_is_a_number)
{
    static const char *const wrong[] = {"", "-", "+1", "01", "1.", ".5", "1e", "1e+", "0x1", "1 "};

    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_false(number_is_valid(bytes_of(wrong[i])));
    assert_int_equal(number_span(bytes_of("-0.10E+2,")), 8);
    assert_int_equal(number_span((struct bytes){"123", 2}), 2);
}

TEST(comparison_is_exact)
{
    static const char *const rising[] = {
        "-1e400", "-10", "-9.99", "-0.01", "0",    "1e-400",           "0.1",
        "0.11",   "1",   "1.01",  "10",    "10.5", "9007199254740992", "9007199254740993",
        "1e400"};

    for (size_t i = 0; i < COUNT_OF(rising); i++)
        for (size_t j = 0; j < COUNT_OF(rising); j++)
            assert_int_equal(number_compare(rising[i], rising[j]) < 0, i < j);
    assert_int_equal(number_compare("-0.0", "0e5"), 0);
    assert_int_equal(number_compare("12.50", "0.0125e3"), 0);
}

TEST(an_integer_may_have_a_point_or_an_exponent)
{
    assert_true(number_is_integer("10.00") && number_is_integer("1.5e1") && number_is_integer("0.0"));
    assert_false(number_is_integer("10.01") || number_is_integer("15e-1") || number_is_integer("1e-400"));
}

TEST(adding_one_loses_no_digit)
{
    static const char *const sums[][2] = {{"0", "1"},
                                          {"-0", "1"},
                                          {"99.90", "100.90"},
                                          {"-1", "0"},
                                          {"-100", "-99"},
                                          {"-1.50", "-0.50"},
                                          {"-0.250", "0.750"},
                                          {"1e20", "100000000000000000001"},
                                          {"1e-3", "1.001"},
                                          {"1.25E+1", "13.5"},
                                          {"-5e-1", "0.5"},
                                          {"-9007199254740995", "-9007199254740994"},
                                          {"1e99999999999999999999", "1"}};

    for (size_t i = 0; i < COUNT_OF(sums); i++)
        assert_string_equal(number_plus_one(test_arena, sums[i][0]), sums[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(only_json_grammar_is_a_number),
        CASE(comparison_is_exact),
        CASE(an_integer_may_have_a_point_or_an_exponent),
        CASE(adding_one_loses_no_digit),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
