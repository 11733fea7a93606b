#include "../support/testing.h"

#include "kontrak/data/regex.h"

#include <string.h>

static enum regex_result search(const char *pattern, const char *subject, struct bytes *found)
{
    const struct regex *regex = NULL;
    struct error err;

    assert_int_equal(regex_compile(&regex, test_arena, bytes_of(pattern), &err), 0);
    return regex_search(regex, bytes_of(subject), found);
}

TEST(a_search_gives_what_it_found_even_among_bad_bytes)
{
    struct bytes found = {0};

    assert_int_equal(search("(é)(.)", "\xff\xfe café!", &found), REGEX_MATCH);
    assert_true(bytes_equal(found, bytes_of("é!")));
    assert_int_equal(search("", "", NULL), REGEX_MATCH);
}

TEST(a_dollar_allows_no_final_newline)
{
    assert_int_equal(search("^a$", "a\n", NULL), REGEX_NO_MATCH);
}

TEST(code_points_are_written_either_way)
{
    assert_int_equal(search("^\\u00e9$", "é", NULL), REGEX_MATCH);
    assert_int_equal(search("^\\x{e9}$", "é", NULL), REGEX_MATCH);
}

TEST(a_bad_pattern_says_where)
{
    const struct regex *regex;
    struct error err;

    assert_int_equal(regex_compile(&regex, test_arena, bytes_of("ab(c"), &err), -1);
    assert_contains(err.cause, "offset 4: missing closing parenthesis");
}

TEST(exponential_and_quadratic_searches_give_up_but_a_long_one_does_not)
{
    enum { LENGTH = 1 << 20 };
    char *letters = memset(arena_alloc(test_arena, LENGTH + 1), 'a', LENGTH);

    letters[LENGTH - 1] = '!';
    assert_int_equal(search("^(a+)+$", letters + LENGTH - 60, NULL), REGEX_GAVE_UP);
    assert_int_equal(search("[a-z]+[0-9]", letters, NULL), REGEX_GAVE_UP);
    assert_int_equal(search("a!", letters, NULL), REGEX_MATCH);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_search_gives_what_it_found_even_among_bad_bytes),
        CASE(a_dollar_allows_no_final_newline),
        CASE(code_points_are_written_either_way),
        CASE(a_bad_pattern_says_where),
        CASE(exponential_and_quadratic_searches_give_up_but_a_long_one_does_not),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
