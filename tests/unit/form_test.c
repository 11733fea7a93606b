#include "../support/testing.h"

#include "kontrak/data/form.h"

static const char *written(const char *fields, bool odd)
{
    struct buffer out = buffer_new(test_arena);

    form_write(&out, yaml(fields), odd);
    return out.data;
}

static const struct value *read_back(const char *text)
{
    return form_read(test_arena, bytes_of(text));
}

TEST(fields_are_nested_and_escaped)
{
    assert_string_equal(written("{a: {b: [1.50, x&y]}, c d: null}", false),
                        "a%5Bb%5D%5B0%5D=1.50&a%5Bb%5D%5B1%5D=x%26y&c%20d=");
}

TEST(odd_bytes_hold_the_same_fields)
{
    const char *fields = "{a: [{b: é}, {b: one}], c: '1+1'}";

    assert_string_not_equal(written(fields, true), written(fields, false));
    assert_true(value_equal(read_back(written(fields, true)), yaml(fields)));
}

TEST(any_text_reads_as_a_map)
{
    assert_json(read_back(""), "{}");
    assert_json(read_back("&a=1&a=x+y=z&&b&0=%zz"), "{\"a\":\"x y=z\",\"b\":\"\",\"0\":\"%zz\"}");
    assert_json(read_back("a[]=1&a[]=2&b[999999999]=3"), "{\"a\":[\"1\",\"2\"],\"b\":{\"999999999\":\"3\"}}");
    assert_json(read_back("a[b=1&[c]=2&d=3&d[e]=4"), "{\"a[b\":\"1\",\"[c]\":\"2\",\"d\":{\"e\":\"4\"}}");
}

TEST(a_name_nested_too_deeply_stays_flat)
{
    struct buffer name = buffer_new(test_arena);

    buffer_add_char(&name, 'a');
    for (int i = 0; i < VALUE_MAX_DEPTH; i++)
        buffer_add_string(&name, "[a]");
    assert_json(value_get(read_back(name.data), name.data), "\"\"");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(fields_are_nested_and_escaped),
        CASE(odd_bytes_hold_the_same_fields),
        CASE(any_text_reads_as_a_map),
        CASE(a_name_nested_too_deeply_stays_flat),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
