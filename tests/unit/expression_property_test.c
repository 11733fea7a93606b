/* Templates and JSONPath. */
#include "../support/property.h"

#include "kontrak/base/encoding.h"
#include "kontrak/data/json.h"
#include "kontrak/data/jsonpath.h"
#include "kontrak/data/template.h"
#include "kontrak/data/yaml.h"

static const struct value *filled(const struct value *tree, const struct value *variables)
{
    struct error err;

    if (template_fill(&tree, test_arena, tree, &(struct scope){.variables = variables}, &err) < 0)
        fail_msg("%s", err.cause);
    return tree;
}

static const struct value *variable_a(const struct value *value)
{
    struct value *variables = value_map(test_arena);

    value_set(test_arena, variables, "a", value);
    return variables;
}

static void assert_same(const struct value *actual, const struct value *expected)
{
    assert_json(actual, json_text(test_arena, expected));
}

PROPERTY(a_whole_template_keeps_type_and_digits_and_is_not_filled_twice, 1000)
{
    const struct value *value = any_tree(3);

    assert_same(value_at(filled(yaml("x: {y: '${a}'}"), variable_a(value)), "x.y"), value);
}

PROPERTY(only_a_value_is_escaped_and_all_of_it_comes_back, 1000)
{
    const char *text = any_text(12);
    const struct scope scope = {.variables = variable_a(value_string(test_arena, text))};
    struct bytes joined;
    struct error err;

    assert_int_equal(
        template_text(&joined, test_arena, yaml("'/%2F${a}/$${a}'"), &scope, percent_encode, &err), 0);
    assert_memory_equal(joined.data, "/%2F", 4);
    assert_string_equal(percent_decode(test_arena, joined).data, arena_printf(test_arena, "//%s/${a}", text));
}

PROPERTY(any_tree_written_as_a_file_fills_in_to_itself, 1000)
{
    struct value *tree = value_list(test_arena);
    struct bytes text;
    struct error err;

    value_append(test_arena, tree, any_tree(3));
    assert_int_equal(yaml_write(&text, test_arena, tree, &err), 0);
    assert_same(filled(yaml(text.data), variable_a(&value_true)), tree);
}

static const struct value *matches(const char *path, const struct value *tree)
{
    const struct value *found = jsonpath_select(test_arena, path_of(path), tree);

    assert_non_null(found);
    return found;
}

static const struct value *child_at(const struct value *tree, size_t i)
{
    return tree->type == VALUE_LIST ? tree->items[i] : tree->members[i].value;
}

static size_t descendants(const struct value *tree)
{
    size_t count = value_count(tree);

    for (size_t i = 0; i < value_count(tree); i++)
        count += descendants(child_at(tree, i));
    return count;
}

/* Moves *node down at random, and gives the path that it took. */
static const char *any_path(const struct value **node)
{
    const char *path = "$";

    while (value_count(*node) > 0 && (!path[1] || any_below(4) > 0)) {
        size_t count = (*node)->count, i = any_below(count);

        if ((*node)->type == VALUE_MAP)
            path = jsonpath_member(test_arena, path, value_bytes((*node)->members[i].key));
        else
            path = arena_printf(test_arena, "%s[%ld]", path, (long)i - (any_below(2) ? (long)count : 0));
        *node = child_at(*node, i);
    }
    return path;
}

PROPERTY(the_path_of_a_node_finds_it_and_nothing_else, 2000)
{
    const struct value *tree = any_tree(4), *node = tree;
    const char *path = any_path(&node);

    assert_true(jsonpath_is_singular(path_of(path)));
    assert_int_equal(matches(path, tree)->count, 1);
    assert_ptr_equal(matches(path, tree)->items[0], node);
    assert_int_equal(matches(arena_printf(test_arena, "%s..*", path), tree)->count, descendants(node));
}

PROPERTY(an_edit_changes_one_node_of_a_copy, 2000)
{
    const struct value *tree = variable_a(any_tree(4)), *node = tree, *other = any_tree(1);
    const struct value *before = value_copy(test_arena, tree);
    const char *text = any_path(&node);
    const struct jsonpath *path = path_of(text);
    const struct value *edited = jsonpath_edit(test_arena, path, tree, other);

    assert_same(value_item(matches(text, edited), 0), other);
    assert_same(jsonpath_edit(test_arena, path, edited, node), before);
    assert_int_equal(descendants(jsonpath_edit(test_arena, path, tree, NULL)),
                     descendants(tree) - descendants(node) - 1);
    assert_same(tree, before);
}

PROPERTY(filters_agree_with_equality_and_with_their_negation, 2000)
{
    const struct value *tree = any_tree(2), *literal = any_tree(0);
    const char *written = json_text(test_arena, literal);
    size_t equal = 0;

    for (size_t i = 0; i < value_count(tree); i++)
        equal += value_equal(child_at(tree, i), literal);
    assert_int_equal(matches(arena_printf(test_arena, "$[?@ == %s]", written), tree)->count, equal);
    assert_int_equal(
        matches(arena_printf(test_arena, "$[?@ <= %s && @ >= %s]", written, written), tree)->count, equal);
    assert_int_equal(matches(arena_printf(test_arena, "$[?!(@ == %s)]", written), tree)->count,
                     value_count(tree) - equal);
}

PROPERTY(two_slices_that_meet_give_the_whole_list, 500)
{
    struct value *list = value_list(test_arena);
    long cut = (long)any_below(21) - 10;

    for (size_t i = any_below(8); i > 0; i--)
        value_append(test_arena, list, value_integer(test_arena, (long long)i));
    assert_same(matches(arena_printf(test_arena, "$[:%ld,%ld:]", cut, cut), list), list);
    assert_same(matches("$[::-1]", matches("$[::-1]", list)), list);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        PROPERTY_CASE(a_whole_template_keeps_type_and_digits_and_is_not_filled_twice),
        PROPERTY_CASE(only_a_value_is_escaped_and_all_of_it_comes_back),
        PROPERTY_CASE(any_tree_written_as_a_file_fills_in_to_itself),
        PROPERTY_CASE(the_path_of_a_node_finds_it_and_nothing_else),
        PROPERTY_CASE(an_edit_changes_one_node_of_a_copy),
        PROPERTY_CASE(filters_agree_with_equality_and_with_their_negation),
        PROPERTY_CASE(two_slices_that_meet_give_the_whole_list),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
