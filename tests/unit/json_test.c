#include "../support/testing.h"

#include "kontrak/data/json.h"

#include <string.h>

static const struct value *parsed(struct bytes text)
{
    const struct value *value;
    struct error err;

    return json_read(&value, test_arena, text, &err) == 0 ? value : NULL;
}

static const char *written(const struct value *value, enum json_style style)
{
    struct buffer out = buffer_new(test_arena);

    json_write(&out, value, style);
    return out.data;
}

TEST(digits_order_and_escapes_survive_a_round_trip)
{
    const char *text =
        "{\"z\":[10.00,-0,1E400,123456789012345678901234567890],\"a\\\\\":\"1 \\\"2\\u0000\\né\"}";

    assert_json(parsed(bytes_of(text)), text);
    assert_json(parsed(bytes_of("{\"a\": 1, \"a\": 2}")), "{\"a\":2}");
    assert_json(parsed((struct bytes){"123", 2}), "12");
}

TEST(near_misses_are_refused)
{
    static const char *const wrong[] = {"",    "01",    "-01",      "--1",         "1.",    "1.2.3",
                                        "1e",  "[1 2]", "[1,]",     "1-2",         "NaN",   "{1:2}",
                                        "\"a", "\"a\\", "\"\xff\"", "\"\\ud800\"", "true1", "{} x"};

    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_null(parsed(bytes_of(wrong[i])));
    assert_null(parsed((struct bytes){"1\0", 2}));
    assert_null(parsed((struct bytes){"[true\0]", 7}));
}

TEST(an_error_has_the_column_of_the_original_text)
{
    const struct value *value;
    struct error err;

    assert_int_equal(json_read(&value, test_arena, bytes_of("[1,\n 2, 3, }"), &err), -1);
    assert_int_equal(err.place.line, 2);
    assert_int_equal(err.place.column, 8);
}

TEST(depth_has_a_limit)
{
    char text[2 * (VALUE_MAX_DEPTH + 1)];

    memset(text, '[', sizeof text / 2);
    memset(text + sizeof text / 2, ']', sizeof text / 2);
    assert_null(parsed((struct bytes){text, sizeof text}));
    assert_non_null(parsed((struct bytes){text + 1, sizeof text - 2}));
}

TEST(every_style_has_other_bytes_for_the_same_value)
{
    const struct value *value = yaml("{a: [one, é, '', 1.0], b: {}}");

    for (enum json_style style = JSON_STYLE_INDENTED; style <= JSON_STYLE_ODD; style++) {
        assert_string_not_equal(written(value, style), written(value, style - 1));
        assert_true(value_equal(parsed(bytes_of(written(value, style))), value));
    }
    assert_string_equal(written(yaml("a: [1]"), JSON_STYLE_INDENTED), "{\n  \"a\": [\n    1\n  ]\n}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(digits_order_and_escapes_survive_a_round_trip),  CASE(near_misses_are_refused),
        CASE(an_error_has_the_column_of_the_original_text),   CASE(depth_has_a_limit),
        CASE(every_style_has_other_bytes_for_the_same_value),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
