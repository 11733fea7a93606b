#include "../support/testing.h"

#include "kontrak/base/encoding.h"
#include "kontrak/data/json.h"
#include "kontrak/secrets/redact.h"

#include <string.h>

#define KEY "k3y/wi+h sp\"ace?>~é😀"

static struct secrets *secrets_of(const char *first, const char *second)
{
    struct secrets *secrets = secrets_new(test_arena);

    secrets_add(secrets, bytes_of(first));
    secrets_add(secrets, bytes_of(second));
    return secrets;
}

static const char *redacted(const char *secret, const char *text)
{
    return secrets_redact(test_arena, secrets_of(secret, ""), bytes_of(text)).data;
}

static bool is_found(const char *secret, const char *text)
{
    return secrets_found_in(secrets_of(secret, ""), bytes_of(text));
}

static void assert_hidden(const char *form)
{
    const char *text = arena_printf(test_arena, "a: %s, b", form);

    assert_true(is_found(KEY, text));
    assert_string_equal(redacted(KEY, text), "a: [redacted], b");
}

static const char *in_percent(const char *text)
{
    struct buffer out = buffer_new(test_arena);

    percent_encode(&out, bytes_of(text));
    return out.data;
}

static const char *in_json(const char *text)
{
    struct buffer out = buffer_new(test_arena);

    json_escape(&out, bytes_of(text));
    return out.data;
}

static const char *in_base64(const char *text)
{
    return base64_encode(test_arena, bytes_of(text));
}

TEST(escapes_are_found_in_any_mix)
{
    const char *mixed = "\\u006b3y\\/wi\\u002Bh sp\\\"ace?\\u003e~\\u00e9\\ud83d\\uDE00";

    assert_hidden(KEY);
    assert_hidden(in_percent(KEY));
    assert_hidden("%6b3y%2fwi%2Bh+sp\"ace%3F>~%c3%A9😀");
    assert_hidden("k3y/wi h sp\"ace?>~é😀");
    assert_hidden(mixed);
    assert_hidden(in_json(mixed));
    assert_hidden(in_json(in_json(mixed)));
}

TEST(nested_encodings_are_found)
{
    assert_hidden(in_percent(in_percent(KEY)));
    assert_hidden(in_percent(in_json(KEY)));
    assert_hidden(in_percent(in_base64(KEY)));
    assert_hidden(in_base64(in_percent(KEY)));
    assert_hidden(in_base64(in_json(KEY)));
    assert_string_equal(redacted("a1b???c2d", "\"YTFiPz8\\/YzJk\""), "\"[redacted]\"");
}

TEST(base64_is_found_at_every_alignment)
{
    assert_hidden(in_base64(KEY));
    assert_hidden(base64url_encode(test_arena, bytes_of(KEY)));
    for (int lead = 0; lead < 3; lead++) {
        for (int glued = 0; glued < 4; glued++) {
            const char *plain = arena_printf(test_arena, "%.*suser:" KEY " and more", lead, "ab");
            const char *text = arena_printf(test_arena, "%.*s%s", glued, "/v/", in_base64(plain));

            assert_true(is_found(KEY, text));
            assert_contains(redacted(KEY, text), "[redacted]");
            assert_true(strlen(redacted(KEY, text)) <= strlen(text) - strlen(KEY) * 4 / 3 + 10);
        }
    }
}

TEST(base64_is_found_across_wrapped_lines)
{
    const char *text = in_base64(arena_printf(test_arena, "%39s" KEY, ""));

    assert_true(is_found(KEY, arena_printf(test_arena, "%.64s\r\n%s", text, text + 64)));
}

TEST(overlapping_secrets_leave_nothing)
{
    struct secrets *secrets = secrets_of("abcd1234efgh", "34efgh5678");

    secrets_add(secrets, bytes_of("cd123"));
    assert_string_equal(secrets_redact(test_arena, secrets, bytes_of("<abcd1234efgh56%378> abcd123")).data,
                        "<[redacted]> ab[redacted]");
    assert_string_equal(redacted("a1a1a1a1", "a1a1a1a1a1a1a1a1!"), "[redacted]!");
}

TEST(a_secret_added_after_a_search_is_found)
{
    struct secrets *secrets = secrets_of("xx-first-12345-yy", "xx-first-12345-yy");

    assert_false(secrets_found_in(secrets, bytes_of("xx-first-12345")));
    secrets_add(secrets, bytes_of("first-123"));
    assert_true(secrets_found_in(secrets, bytes_of("xx-first-12345")));
}

TEST(short_secrets_go_only_as_whole_words)
{
    assert_string_equal(redacted("pw", "upward pwd pw u:pw@h u%3Apw \\npw"),
                        "upward pwd [redacted] u:[redacted]@h u%3A[redacted] \\n[redacted]");
    assert_string_equal(redacted("pw", "Basic dXNlcjpwdw=="), "Basic dXNlcj[redacted]");
    assert_string_equal(redacted("test", "latest test"), "latest [redacted]");
    assert_string_equal(redacted("s3cr3t", "mys3cr3ts"), "my[redacted]s");
    assert_string_equal(redacted("", "anything"), "anything");
}

TEST(what_text_holds_by_chance_is_no_leak)
{
    const char *weak[] = {"",         "pw",       "test",          "secret",        "password",
                          "Changeme", "12345678", "expired_token", "client_secret", "0000000000000000"};
    const char *strong[] = {"sk_test_alpha", "hunter2hunter", "qWeRtYuIo", "correcthorsebattery"};

    for (size_t i = 0; i < COUNT_OF(weak); i++)
        assert_false(is_found(weak[i], arena_printf(test_arena, "%s %s", weak[i], in_base64(weak[i]))));
    for (size_t i = 0; i < COUNT_OF(strong); i++)
        assert_true(is_found(strong[i], strong[i]));
    assert_false(is_found("sk_test_alpha", "sk_test_alph sk_test_beta"));
}

static void assert_json_string(struct bytes text, size_t max_length, const char *expected)
{
    json_t *string = secrets_json_string(secrets_of(KEY, ""), text, max_length);

    assert_string_equal(json_string_value(string), expected);
    json_decref(string);
}

TEST(json_strings_are_redacted_then_repaired_then_cut)
{
    assert_json_string(bytes_of("ab" KEY), 8, "ab[redac…");
    assert_json_string(bytes_of("aéé"), 4, "aé…");
    assert_json_string((struct bytes){"a\0\xff\xed\xa0\x80z\xc3", 8}, 99,
                       "a\ufffd\ufffd\ufffd\ufffd\ufffdz\ufffd");
    assert_json_string(bytes_of("\xf4\x90\x80\x80\xc0\xaf"), 99, "\ufffd\ufffd\ufffd\ufffd\ufffd\ufffd");
    assert_json_string((struct bytes){0}, 9, "");
}

/* Work that grew with the secret's length times the text's would not end. */
TEST(a_long_secret_that_matches_everywhere_is_one_mark)
{
    enum { SIZE = 1 << 20 };
    char *text = memset(arena_alloc(test_arena, SIZE + 1), 'a', SIZE);

    assert_string_equal(redacted(text + SIZE / 2, text), "[redacted]");
}

TEST(broken_escapes_stay_and_hide_nothing)
{
    const char *tails[] = {"%", "%4", "\\", "\\u", "\\u12", "\\ud83d", "\\ud83d\\u", "\\77", "=", "\r"};

    for (size_t i = 0; i < COUNT_OF(tails); i++)
        assert_string_equal(redacted(KEY, arena_printf(test_arena, "%s %s", in_percent(KEY), tails[i])),
                            arena_printf(test_arena, "[redacted] %s", tails[i]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(escapes_are_found_in_any_mix),
        CASE(nested_encodings_are_found),
        CASE(base64_is_found_at_every_alignment),
        CASE(base64_is_found_across_wrapped_lines),
        CASE(overlapping_secrets_leave_nothing),
        CASE(a_secret_added_after_a_search_is_found),
        CASE(short_secrets_go_only_as_whole_words),
        CASE(what_text_holds_by_chance_is_no_leak),
        CASE(json_strings_are_redacted_then_repaired_then_cut),
        CASE(a_long_secret_that_matches_everywhere_is_one_mark),
        CASE(broken_escapes_stay_and_hide_nothing),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
