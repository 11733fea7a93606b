#include "../support/testing.h"

#include "kontrak/data/document.h"
#include "kontrak/data/yaml.h"

static const char *error_of(const char *path, struct bytes text)
{
    const struct value *value;
    struct error err;

    assert_int_equal(document_parse(&value, test_arena, path, text, &err), -1);
    return error_render(test_arena, &err);
}

static const char *yaml_error(const char *text)
{
    return error_of("a.yaml", bytes_of(text));
}

TEST(scalars_keep_their_digits_and_only_json_words_are_typed)
{
    assert_json(
        yaml("[10.00, 1e3, 007, no, on, 2026-01-01, True, ~, '5', !!str 6, 12345678901234567890123]"),
        "[10.00,1e3,\"007\",\"no\",\"on\",\"2026-01-01\",true,null,\"5\",\"6\",12345678901234567890123]");
}

TEST(merge_keys_yield_to_written_ones)
{
    assert_json(value_get(yaml("a: &a {x: 1, y: 2}\nb: {<<: *a, y: 3}"), "b"), "{\"y\":3,\"x\":1}");
}

TEST(a_repeated_key_shows_its_line_and_a_caret)
{
    assert_string_equal(
        yaml_error("a: 1\r\nb:\r\n  c: 1\r\n  c: 2\r\n"),
        "a.yaml:4:3: repeated key \"c\"; it is also on line 3\n    4 |   c: 2\n      |   ^\n");
    assert_contains(error_of("a.json", bytes_of("{\"a\": 1, \"a\": 2}")),
                    "a.json:1:12: this is not JSON: duplicate object key");
}

TEST(an_unquoted_template_in_flow_style_says_to_quote_it)
{
    assert_contains(yaml_error("é: {ref: ${ref}}"), "needs quotes around a template");
    assert_contains(yaml_error("a: {items: $.data[*]}"), "needs quotes around a JSONPath");
}

TEST(cycles_bombs_and_deep_nesting_are_refused)
{
    struct buffer bomb = buffer_new(test_arena), deep = buffer_new(test_arena);

    buffer_add_string(&bomb, "a0: &a0 [x, x, x, x]\n");
    for (int i = 1; i < 30; i++)
        buffer_printf(&bomb, "a%d: &a%d [*a%d, *a%d, *a%d]\n", i, i, i - 1, i - 1, i - 1);
    for (int i = 0; i < 500; i++)
        buffer_add_char(&deep, '[');
    assert_contains(yaml_error(bomb.data), "counting what aliases stand for");
    assert_contains(yaml_error(deep.data), "nested deeper");
    assert_contains(yaml_error("a: &a [*a]"), "inside its own anchor");
}

TEST(a_bom_and_utf16_read_like_clean_text)
{
    static const char little[] = "\xff\xfe"
                                 "a\0:\0 \0\xe9\0\r\0\n\0",
                      big[] = "\xfe\xff\0a\0:\0 \0\xe9";
    const struct bytes texts[] = {{little, sizeof little - 1},
                                  {big, sizeof big - 1},
                                  bytes_of("\xef\xbb\xbf"
                                           "a: é")};

    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        const struct value *value = NULL;
        struct error err;

        assert_int_equal(document_parse(&value, test_arena, "a.yaml", texts[i], &err), 0);
        assert_json(value, "{\"a\":\"é\"}");
    }
}

TEST(json_files_take_surrogate_pairs_and_report_their_own_errors)
{
    const struct value *value = NULL;
    struct error err;

    assert_int_equal(
        document_parse(&value, test_arena, "a.json", bytes_of("[\"\\ud83d\\ude00\", 1.50]"), &err), 0);
    assert_json(value, "[\"😀\",1.50]");
    assert_contains(error_of("a.json", bytes_of("[100000,\n 01]")), "a.json:2:");
}

TEST(json_nodes_have_their_places_under_any_name)
{
    const struct value *value = yaml("{\"\\ud83d\\ude00\": [true,\r\n\t\"é\\\"\", -1.50, {}], \"b\": null}");
    const struct value *list = value_get(value, "😀");
    const struct place places[] = {list->place, list->items[0]->place, list->items[2]->place,
                                   list->items[3]->place, value_get(value, "b")->place};
    const unsigned expected[][2] = {{1, 18}, {1, 19}, {2, 9}, {2, 16}, {2, 26}};

    for (size_t i = 0; i < COUNT_OF(places); i++) {
        assert_int_equal(places[i].line, expected[i][0]);
        assert_int_equal(places[i].column, expected[i][1]);
    }
}

TEST(text_that_looks_like_a_slip_is_written_in_quotes)
{
    const struct value *tree = yaml("{'\u00a0a': '“b”'}");
    struct bytes text;
    struct error err;

    assert_int_equal(yaml_write(&text, test_arena, tree, &err), 0);
    assert_true(value_equal(yaml(text.data), tree));
    assert_false(yaml(text.data)->members[0].value->is_unquoted);
}

TEST(a_large_map_finds_its_members_before_and_after_a_change)
{
    struct value *map = value_map(test_arena);

    for (int i = 0; i < 300; i++)
        value_set(test_arena, map, arena_printf(test_arena, "%d", i), value_integer(test_arena, i));
    for (int round = 0; round < 300; round++) {
        const char *gone = arena_printf(test_arena, "%d", round),
                   *added = arena_printf(test_arena, "%d", round + 300);

        value_index(test_arena, map);
        assert_json(value_get(map, gone), gone);
        assert_null(value_get(map, added));
        value_set(test_arena, map, added, value_number(test_arena, added));
        assert_json(value_get(map, added), added);
        value_index(test_arena, map);
        value_remove(map, gone);
        assert_null(value_get(map, gone));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(scalars_keep_their_digits_and_only_json_words_are_typed),
        CASE(merge_keys_yield_to_written_ones),
        CASE(a_repeated_key_shows_its_line_and_a_caret),
        CASE(an_unquoted_template_in_flow_style_says_to_quote_it),
        CASE(cycles_bombs_and_deep_nesting_are_refused),
        CASE(a_bom_and_utf16_read_like_clean_text),
        CASE(json_files_take_surrogate_pairs_and_report_their_own_errors),
        CASE(json_nodes_have_their_places_under_any_name),
        CASE(text_that_looks_like_a_slip_is_written_in_quotes),
        CASE(a_large_map_finds_its_members_before_and_after_a_change),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
