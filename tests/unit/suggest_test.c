#include "../support/testing.h"

#include "kontrak/base/suggest.h"

static const char *hint_for(const char *typed)
{
    static const char *const known[] = {"header", "headers", "path"};
    struct suggestion suggestion = {.typed = typed};

    for (size_t i = 0; i < COUNT_OF(known); i++)
        suggestion_offer(&suggestion, known[i]);
    return suggestion_hint(test_arena, &suggestion);
}

TEST(the_nearest_name_is_offered)
{
    assert_string_equal(hint_for("haeders"), "; did you mean \"headers\"?");
    assert_contains(hint_for("PATH"), "\"path\"");
    assert_contains(hint_for("PAHT"), "\"path\"");
}

TEST(a_far_or_long_name_gets_no_hint)
{
    assert_string_equal(hint_for("body"), "");
    assert_string_equal(hint_for(""), "");
    assert_string_equal(hint_for("headers-headers-headers-headers-headers-headers-headers"), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(the_nearest_name_is_offered),
        CASE(a_far_or_long_name_gets_no_hint),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
