#include "../support/testing.h"

#include "kontrak/data/json.h"
#include "kontrak/data/jsonpath.h"

static const char *error_of(const char *text)
{
    const struct jsonpath *path;
    struct error err;

    assert_int_equal(jsonpath_parse(&path, test_arena, bytes_of(text), &err), -1);
    return arena_strdup(test_arena, err.cause);
}

static const struct value *selected(const char *path, const char *document)
{
    return jsonpath_select(test_arena, path_of(path), yaml(document));
}

static const struct value *edited(const char *path, const char *document, const struct value *replacement)
{
    const struct value *root = yaml(document),
                       *result = jsonpath_edit(test_arena, path_of(path), root, replacement);

    assert_true(value_equal(root, yaml(document)));
    return result;
}

static const char *repeated(const char *text, int times)
{
    struct buffer out = buffer_new(test_arena);

    while (times-- > 0)
        buffer_add_string(&out, text);
    return out.data;
}

TEST(names_indexes_slices_and_descendants_select)
{
    assert_json(selected("$.a['b c'][-1]", "a: {b c: [1, 2]}"), "[2]");
    assert_json(selected("$['\\u00e9\\'\"']", "é'\": 1"), "[1]");
    assert_json(selected("$.a.b", "a: [1]"), "[]");
    assert_json(selected("$[-3]", "[1, 2]"), "[]");
    assert_json(selected("$[::-2, 1:3]", "[0, 1, 2, 3]"), "[3,1,1,2]");
    assert_json(selected("$..id", "{id: 1, a: [{id: 2}, {b: {id: 3}}]}"), "[1,2,3]");
    assert_json(jsonpath_select(test_arena, path_of("$..*"), NULL), "[]");
    assert_true(jsonpath_is_singular(path_of("$.a[0]['b']")));
    assert_false(jsonpath_is_singular(path_of("$.a[0,1]")));
}

TEST(filters_compare_numbers_by_all_their_digits)
{
    assert_json(selected("$[?@ > 9007199254740992]", "[9007199254740992, 9007199254740993]"),
                "[9007199254740993]");
    assert_json(selected("$[?@ == 1e1]", "[10.00, '10', 1]"), "[10.00]");
    assert_json(
        selected("$[?!(@.a < 2) && @.b || @.a == 0].a", "[{a: 0}, {a: 1, b: 1}, {a: 2, b: null}, {a: 3}]"),
        "[0,2]");
}

TEST(functions_work_and_patterns_are_only_i_regexp)
{
    assert_json(selected("$[?length(@) == 2]", "[éé, [1, 2], 22, abc]"), "[\"éé\",[1,2]]");
    assert_json(selected("$[?count(@.*) == 1 && value(@..a) == 1]", "[{a: 1}, {a: 1, b: 2}]"), "[{\"a\":1}]");
    assert_json(selected("$[?match(@, 'a|b.')]", "[a, ab, bc, \"b\\r\", \"a\\n\"]"), "[\"a\",\"bc\"]");
    assert_json(selected("$[?search('a1', @)]", "['[0-9]', '\\d', '(?i)A', 'a+?', 'a)(1', '[:a:]']"),
                "[\"[0-9]\",\"[:a:]\"]");
}

TEST(errors_say_what_and_where)
{
    assert_string_equal(error_of("id"), "bad JSONPath at character 1: it must start with $, as in $.id");
    assert_contains(error_of("$.é-b"), "character 4: a name with \"-\" goes in brackets");
    assert_contains(error_of("$.a[0"), "at its end: expected \"]\"");
    assert_contains(error_of("$['a"), "character 3: this quote is never closed");
    assert_contains(error_of("$['a\\"), "character 5: unknown escape");
    assert_contains(error_of("$[?@.a = 1]"), "character 8: write ==");
    assert_contains(error_of("$[?lenght(@) > 1]"), "did you mean \"length\"?");
    assert_contains(error_of("$[?@.* == 1]"), "can match several");
}

TEST(nesting_and_work_have_limits)
{
    const char *deep = arena_printf(test_arena, "%s1%s", repeated("[", 40), repeated("]", 40));

    assert_contains(error_of(arena_printf(test_arena, "$[?%s", repeated("(", 9999))), "nested too deeply");
    assert_contains(error_of(arena_printf(test_arena, "$%s", repeated("[?@", 9999))), "nested too deeply");
    assert_contains(error_of(arena_printf(test_arena, "$[?%s", repeated("length(", 9999))),
                    "nested too deeply");
    assert_json(selected(arena_printf(test_arena, "$[?%s@]", repeated("@.a||", 9999)), "[1]"), "[1]");
    assert_null(selected(arena_printf(test_arena, "$%s", repeated("[0,0]", 40)), deep));
    assert_null(selected("$[?!match(@, '(a+)+')]", arena_printf(test_arena, "[%sb]", repeated("a", 60))));
}

TEST(an_edit_replaces_removes_and_adds_but_leaves_the_original)
{
    assert_json(edited("$.a[1]", "a: [1, 2]", &value_true), "{\"a\":[1,true]}");
    assert_json(edited("$.b.c", "a: 1", &value_null), "{\"a\":1,\"b\":{\"c\":null}}");
    assert_json(edited("$[?@ > 1, 1]", "[1, 2, 3, 0]", NULL), "[1,0]");
    assert_json(edited("$..a", "{a: {a: 1}, b: [{a: 2}]}", &value_true), "{\"a\":true,\"b\":[{\"a\":true}]}");
    assert_json(edited("$", "1", &value_true), "true");
    assert_null(edited("$.a.b", "a: 1", &value_true));
    assert_null(edited("$.a[2]", "a: [1]", &value_true));
    assert_null(edited("$.b", "a: 1", NULL));
    assert_null(edited(arena_printf(test_arena, "$%s", repeated(".a", 200)), "{}", &value_true));
    assert_null(edited(arena_printf(test_arena, "$%s", repeated(".a", 128)), "{}", yaml("[1]")));
}

TEST(the_path_of_a_member_selects_it)
{
    const struct value *map = yaml("{plain: 1, odd name: 2, \"it's \\\"\\\\\\n\": 3, '': 4, '1a': 5}");

    assert_string_equal(jsonpath_member(test_arena, "$", bytes_of("amount")), "$.amount");
    assert_string_equal(jsonpath_member(test_arena, "$.a", bytes_of("b c")), "$.a['b c']");
    FOR_MEMBERS (member, map) {
        const struct jsonpath *path = path_of(jsonpath_member(test_arena, "$", value_bytes(member->key)));

        assert_ptr_equal(value_item(jsonpath_select(test_arena, path, map), 0), member->value);
    }
}

static bool passes(const struct value *example)
{
    const struct jsonpath *path;
    struct error err;
    bool is_valid = jsonpath_parse(&path, test_arena, value_bytes(value_get(example, "selector")), &err) == 0;

    if (!is_valid || value_get(example, "invalid_selector"))
        return !is_valid && value_get(example, "invalid_selector");

    const struct value *found = jsonpath_select(test_arena, path, value_get(example, "document"));

    FOR_ITEMS (allowed, value_get(example, "results"))
        if (value_equal(found, allowed))
            return true;
    return value_equal(found, value_get(example, "result"));
}

TEST(the_compliance_suite_passes)
{
    static const char file[] = "../shared/suites/jsonpath/cts.json";
    size_t passed = 0;

    skip_without(file);

    const struct value *suite = document_at(file);

    FOR_ITEMS (example, value_get(suite, "tests")) {
        if (passes(example))
            passed++;
        else
            print_message("failed: %s\n", json_text(test_arena, example));
    }
    print_message("JSONPath suite: %zu of %zu\n", passed, value_count(value_get(suite, "tests")));
    assert_true(passed > 0 && passed == value_count(value_get(suite, "tests")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(names_indexes_slices_and_descendants_select),
        CASE(filters_compare_numbers_by_all_their_digits),
        CASE(functions_work_and_patterns_are_only_i_regexp),
        CASE(errors_say_what_and_where),
        CASE(nesting_and_work_have_limits),
        CASE(an_edit_replaces_removes_and_adds_but_leaves_the_original),
        CASE(the_path_of_a_member_selects_it),
        CASE(the_compliance_suite_passes),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
