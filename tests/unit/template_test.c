#include "../support/testing.h"

#include "kontrak/base/encoding.h"
#include "kontrak/data/template.h"

#include <stdlib.h>

static const struct value *filled(const char *tree, const char *variables)
{
    const struct value *value = NULL;
    struct error err;

    if (template_fill(&value, test_arena, yaml(tree), &(struct scope){.variables = yaml(variables)}, &err) <
        0)
        fail_msg("%s", err.cause);
    return value;
}

static const char *error_of(const char *tree, const char *variables)
{
    const struct value *value;
    struct error err;

    assert_int_equal(
        template_fill(&value, test_arena, yaml(tree), &(struct scope){.variables = yaml(variables)}, &err),
        -1);
    return error_render(test_arena, &err);
}

static int second_argument(const struct value **out, struct arena *arena, const struct template_part *part,
                           void *context, struct error *err)
{
    (void)context;
    (void)err;
    if (part->argument_count == 2)
        *out = value_string(arena, part->arguments[1]);
    return 0;
}

TEST(a_whole_template_keeps_its_type)
{
    assert_json(filled("{'${n}': ['${n}', 'x${n}', '${m.a}', '=${m}']}", "{n: 1.50, m: {a: true}}"),
                "{\"1.50\":[1.50,\"x1.50\",true,\"={\\\"a\\\":true}\"]}");
}

TEST(a_value_is_never_expanded_twice)
{
    assert_int_equal(setenv("KONTRAK_TEST_TEXT", "${n}", 1), 0);
    assert_json(filled("['$${n}', '${a}', '${env.KONTRAK_TEST_TEXT}']", "{n: 1, a: '$${n}'}"),
                "[\"${n}\",\"${n}\",\"${n}\"]");
}

TEST(inner_scopes_win_and_only_values_are_escaped)
{
    const struct scope outer = {.variables = yaml("{a: 'x ${b}', b: outer}"), .resolve = second_argument};
    const struct scope inner = {.parent = &outer, .variables = yaml("b: inner")};
    struct bytes text = {0};
    struct error err;

    assert_int_equal(
        template_text(&text, test_arena, yaml("/${a}/${f('1', \"})\")}"), &inner, percent_encode, &err), 0);
    assert_string_equal(text.data, "/x%20inner/%7D%29");
    assert_null(scope_get(test_arena, &inner, "c"));
}

TEST(errors_name_the_place_and_the_cause)
{
    assert_contains(error_of("a: ${nope}", "{}"), "1:4: the variable \"nope\" is not set");
    assert_contains(error_of("${env.KONTRAK_TEST_UNSET}", "{}"), "KONTRAK_TEST_UNSET is not set");
    assert_contains(error_of("${f()}", "{}"), "no function f()");
    assert_contains(error_of("${f('a'", "{}"), "a template is");
    assert_contains(error_of("${a}", "a: x${a}"), "made from itself");
    assert_contains(error_of("{'${k}': 1, b: 2}", "k: b"), "1:2: once it is filled in, this key is the same");
}

TEST(a_mention_is_of_the_whole_name)
{
    assert_true(template_mentions(yaml("a: ['x${ref}']"), "ref"));
    assert_false(template_mentions(yaml("['${refund}', '$${ref}', ref]"), "ref"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_whole_template_keeps_its_type),
        CASE(a_value_is_never_expanded_twice),
        CASE(inner_scopes_win_and_only_values_are_escaped),
        CASE(errors_name_the_place_and_the_cause),
        CASE(a_mention_is_of_the_whole_name),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
