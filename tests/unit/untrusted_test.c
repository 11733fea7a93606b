#include "../support/testing.h"

#include "kontrak/data/template.h"

static bool is_unsafe(const char *word, const char *id)
{
    struct value *variables = value_clone(
        test_arena,
        yaml("{query: \"select '${id}'\", alias: '${id}', file: '${alias}.txt', map: {a: '${id}'}}"));
    const struct value *given = value_string(test_arena, id), *filled;
    struct error err;

    value_distrust(given);
    value_set(test_arena, variables, "id", value_copy(test_arena, given));
    assert_int_equal(
        template_fill(&filled, test_arena, yaml(word), &(struct scope){.variables = variables}, &err), 0);
    return value_is_unsafe_argument(filled, true);
}

TEST(a_variable_does_not_launder_the_targets_text)
{
    static const char *const words[] = {"'${query}'", "'${alias}'", "'a ${file}'", "'${map}'", "'m=${map}'"};

    for (size_t i = 0; i < COUNT_OF(words); i++) {
        assert_true(is_unsafe(words[i], "o'clock"));
        assert_false(is_unsafe(words[i], "pay_1"));
    }
}

TEST(a_dash_counts_only_at_the_start)
{
    assert_true(is_unsafe("'${file}'", "-rf"));
    assert_false(is_unsafe("'./${file}'", "-rf"));
    assert_false(is_unsafe("'${query}'", "-rf"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_variable_does_not_launder_the_targets_text),
        CASE(a_dash_counts_only_at_the_start),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
