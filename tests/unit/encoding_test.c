#include "../support/testing.h"

#include "kontrak/base/encoding.h"

TEST(every_length_survives_hex_and_both_base64s)
{
    for (size_t length = 0; length <= 6; length++) {
        struct bytes data = {"\xfb\xff\0\x80z\0", length}, back;

        assert_true(hex_decode(&back, test_arena, hex_encode(test_arena, data)) && bytes_equal(back, data));
        assert_true(base64_decode(&back, test_arena, base64_encode(test_arena, data)) &&
                    bytes_equal(back, data));
        assert_true(base64_decode(&back, test_arena, base64url_encode(test_arena, data)) &&
                    bytes_equal(back, data));
    }
    assert_string_equal(base64_encode(test_arena, bytes_of("\xfb\xff")), "+/8=");
    assert_string_equal(base64url_encode(test_arena, bytes_of("\xfb\xff")), "-_8");
}

TEST(bad_hex_and_base64_are_refused)
{
    static const char *const wrong[] = {"a", "ab!d", "ab=c", "    abcd", "abcd\n\n\n\n", "ab:cd"};
    struct bytes out;

    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        assert_false(hex_decode(&out, test_arena, wrong[i]));
        assert_false(base64_decode(&out, test_arena, wrong[i]));
    }
}

TEST(percent_escapes_keep_every_byte)
{
    struct buffer out = buffer_new(test_arena);

    percent_encode(&out, (struct bytes){"a-._~ /+\0é", 11});
    assert_string_equal(out.data, "a-._~%20%2F%2B%00%C3%A9");
    assert_true(bytes_equal(percent_decode(test_arena, (struct bytes){"a+%00\0%41%", 10}),
                            (struct bytes){"a \0\0A%", 6}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(every_length_survives_hex_and_both_base64s),
        CASE(bad_hex_and_base64_are_refused),
        CASE(percent_escapes_keep_every_byte),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
