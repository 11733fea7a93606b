#include "../support/testing.h"

#include "kontrak/secrets/learn.h"
#include "kontrak/secrets/names.h"

#include <string.h>

static const char *redacted(const struct secrets *secrets, const char *text)
{
    return secrets_redact(test_arena, secrets, bytes_of(text)).data;
}

TEST(knows_a_sensitive_name_in_any_style)
{
    static const char *const sensitive[] = {
        "token",
        "X-Session-Token",
        "refreshToken",
        "APIKey",
        "api_key",
        "apikey",
        "Ocp-Apim-Subscription-Key",
        "csrftoken",
        "JSESSIONID",
        "PGPASSWORD",
        "password_confirmation",
        "user[passphrase]",
        "page_access_token",
        "secret2",
        "AWS_SECRET_ACCESS_KEY",
        "db.pass",
        "x-auth",
        "$.data.client_secret",
    };
    static const char *const plain[] = {
        "secretary",       "tokenizer",          "token_url",        "token_type", "nextPageToken",
        "pagetoken",       "continuation-token", "max_tokens",       "author",     "sort_key",
        "Idempotency-Key", "Idempotency-Token",  "public_key",       "shipping",   "bypass",
        "possession",      "session_expires_at", "WWW-Authenticate", "",           "-",
    };

    for (size_t i = 0; i < COUNT_OF(sensitive); i++)
        if (!name_is_sensitive(bytes_of(sensitive[i])))
            fail_msg("%s is sensitive", sensitive[i]);
    for (size_t i = 0; i < COUNT_OF(plain); i++)
        if (name_is_sensitive(bytes_of(plain[i])))
            fail_msg("%s is not sensitive", plain[i]);
}

TEST(hides_a_value_under_its_name_in_any_text)
{
    static const struct {
        const char *text, *shown;
    } cases[] = {
        {"{\"pin\" : 1234, \"n\": 1234}", "{\"pin\" : [redacted], \"n\": 1234}"},
        {"{\"secret\":\"a\\\"b\",\"c\":\"d\"}", "{\"secret\":\"[redacted]\",\"c\":\"d\"}"},
        {"{\"pass\\u0077ord\":\"abc\"}", "{\"pass\\u0077ord\":\"[redacted]\"}"},
        {"{\"token\":\"cut of", "{\"token\":\"[redacted]"},
        {"{\"token\":null,\"secret\":true,\"password\":\"\"}",
         "{\"token\":null,\"secret\":true,\"password\":\"\"}"},
        {"{\"tokens\":[\"a\",\"b\"],\"c\":\"d\"}",
         "{\"tokens\":[\"[redacted]\",\"[redacted]\"],\"c\":\"d\"}"},
        {"{\"auth\":{\"type\":\"t\",\"v\":\"a\"},\"c\":1}",
         "{\"auth\":{\"type\":\"t\",\"v\":\"[redacted]\"},\"c\":1}"},
        {"{\"a\":\"{\\\"token\\\":\\\"b\\\"}\"}", "{\"a\":\"{\\\"token\\\":\\\"[redacted]\\\"}\"}"},
        {"/a?api_key=b&c=d#e", "/a?api_key=[redacted]&c=d#e"},
        {"{\"u\":\"/a?token=\",\"b\":\"c\"}", "{\"u\":\"/a?token=\",\"b\":\"c\"}"},
        {"user%5Bpin%5D=12&n=12", "user%5Bpin%5D=[redacted]&n=12"},
        {"to=%2Fa%3Ftoken%3Db%26c%3Dd", "to=%2Fa%3Ftoken%3D[redacted]%26c%3Dd"},
        {"postgres://ann:pw@db/a", "postgres://ann:[redacted]@db/a"},
        {"name=\"password\"\r\n\r\na b\r\n--x", "name=\"password\"\r\n\r\n[redacted]\r\n--x"},
        {"<a><Token>b</Token><c>d</c></a>", "<a><Token>[redacted]</Token><c>d</c></a>"},
        {"curl -H 'X-Token: a b' --password c --user d",
         "curl -H 'X-Token: [redacted]' --password [redacted] --user d"},
        {"Authorization: Bearer 51c9e0a7bb ok", "Authorization: Bearer [redacted] ok"},
        {"$.pin: expected one of \"a\", \"b\", got 12 (\"enum\" at c)",
         "$.pin: expected one of \"[redacted]\", \"[redacted]\", got [redacted] (\"enum\" at c)"},
        {"$.tokens[0]: expected at least 4, got [\"a\"] (\"minimum\" at c)",
         "$.tokens[0]: expected at least 4, got [\"[redacted]\"] (\"minimum\" at c)"},
        {"$.kind: expected \"a\", got 12", "$.kind: expected \"a\", got 12"},
        {"$.pin: expected ", "$.pin: expected "},
        {"create_session: the probe counted 2", "create_session: the probe counted 2"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(redacted(secrets_new(test_arena), cases[i].text), cases[i].shown);
}

TEST(hides_the_value_of_a_pair_with_a_sensitive_name)
{
    static const struct {
        const char *text, *shown;
    } cases[] = {
        {"[{'name':'Authorization','value':'Bearer a'},{'name':'Accept','value':'b'}]",
         "[{'name':'Authorization','value':'Bearer [redacted]'},{'name':'Accept','value':'b'}]"},
        {"{\"Value\": \"a}\\\"\", \"n\": [{}], \"Key\": \"api_key\"}",
         "{\"Value\": \"[redacted]\", \"n\": [{}], \"Key\": \"api_key\"}"},
        {"{'key':'pin','name':'Card','meta':{'value':1},'value':1234}",
         "{'key':'pin','name':'Card','meta':{'value':1},'value':[redacted]}"},
        {"{'name':'X-Token','values':['a','b']}", "{'name':'X-Token','values':['[redacted]','[redacted]']}"},
        {"{'name':'auth','items':[{'name':'token','value':'a'}]}",
         "{'name':'auth','items':[{'name':'token','value':'[redacted]'}]}"},
        {"\"{\\\"name\\\":\\\"token\\\",\\\"value\\\":\\\"cut of",
         "\"{\\\"name\\\":\\\"token\\\",\\\"value\\\":\\\"[redacted]"},
    };
    static const char *const plain[] = {
        "[{'name':'token'},{'value':'a'}]",       "[{'value':'a'},{'name':'token'}]",
        "{'name':'token','price':{'value':'a'}}", "{'value':'a','owner':{'name':'token'}}",
        "{'name':'token_url','value':'a'}",       "{'name':'token','value':null}",
        "{'note':'token','value':'a'}",           "{'name':",
    };
    struct secrets *secrets = secrets_new(test_arena);

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(redacted(secrets, cases[i].text), cases[i].shown);
    for (size_t i = 0; i < COUNT_OF(plain); i++)
        assert_string_equal(redacted(secrets, plain[i]), plain[i]);
    secrets_learn_text(secrets, bytes_of("{\"name\":\"Authorization\",\"value\":\"Bearer 51c9e0a7bb\"}"));
    assert_string_equal(redacted(secrets, "/51c9e0a7bb/"), "/[redacted]/");
}

TEST(learns_only_what_is_telling)
{
    static const char *const weak[] = {"x7!Qp2",     "Authorized",           "1234567890123456",
                                       "-1234.5678", "2030-01-31T10:00:00Z", "Thu, 31 Jan 2030 10:00:00 GMT"};
    struct secrets *secrets = secrets_new(test_arena);

    for (size_t i = 0; i < COUNT_OF(weak); i++) {
        secrets_learn(secrets, bytes_of(weak[i]));
        assert_string_equal(redacted(secrets, weak[i]), weak[i]);
    }
    secrets_learn_text(secrets,
                       bytes_of("{\"session\":{\"step\":\"requires_action\",\"v\":\"ab\\/51c9e0\"}}"));
    secrets_learn_header(secrets, "Cookie", "theme=dark-blue-2; connect.sid=s%3A7b1d8a60");
    secrets_learn_header(secrets, "Authorization", "Basic YW5uOmh1bnRlcjJYeTkz");
    assert_string_equal(redacted(secrets, "requires_action ab/51c9e0 dark-blue-2 s:7b1d8a60 hunter2Xy93"),
                        "requires_action [redacted] dark-blue-2 [redacted] [redacted]");
}

TEST(spares_an_id_but_no_declared_secret)
{
    struct secrets *secrets = secrets_new(test_arena);

    secrets_learn(secrets, bytes_of("sess_51c9e0"));
    secrets_add(secrets, bytes_of("key_7b1d8a60"));
    secrets_spare(secrets, bytes_of("id"), bytes_of("sess_51c9e0"));
    secrets_spare(secrets, bytes_of("id"), bytes_of("key_7b1d8a60"));
    secrets_spare(secrets, bytes_of("token"), bytes_of("1234"));
    assert_string_equal(redacted(secrets, "session=sess_51c9e0&a=key_7b1d8a60&token=1234&pin=1234"),
                        "session=sess_51c9e0&a=[redacted]&token=1234&pin=[redacted]");
}

TEST(hides_more_once_it_can_remember_no_more)
{
    struct secrets *secrets = secrets_new(test_arena);
    const char *last = "";

    for (unsigned i = 0; i <= 1 << 20; i++) {
        assert_true(i != 1 << 20 || !strstr(redacted(secrets, "other_51c9e0"), "redacted"));
        last = arena_printf(test_arena, "tok_%08x", i);
        secrets_learn(secrets, bytes_of(last));
    }
    assert_string_equal(redacted(secrets, arena_printf(test_arena, "tok_00000000 and %s", last)),
                        "[redacted] and [redacted]");
}

TEST(a_field_that_opens_with_a_quote_ends_at_the_next_field)
{
    static const struct {
        const char *text, *shown;
    } cases[] = {
        {"password=%22k3Jx9Qw7&user=annabel-lee&n=1", "password=[redacted]&user=annabel-lee&n=1"},
        {"-d password=%27a%26b&note=%27hi%27", "-d password=[redacted]&note=%27hi%27"},
        {"q=%22a&json=%7B%22pin%22%3A1234%7D", "q=%22a&json=%7B%22pin%22%3A[redacted]%7D"},
        {"line=password%3D%22a%26b%22&n=1", "line=password%3D%22[redacted]%22&n=1"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct secrets *secrets = secrets_new(test_arena);

        secrets_learn_text(secrets, bytes_of(cases[i].text));
        assert_string_equal(redacted(secrets, cases[i].text), cases[i].shown);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(knows_a_sensitive_name_in_any_style),
        CASE(hides_a_value_under_its_name_in_any_text),
        CASE(hides_the_value_of_a_pair_with_a_sensitive_name),
        CASE(a_field_that_opens_with_a_quote_ends_at_the_next_field),
        CASE(learns_only_what_is_telling),
        CASE(spares_an_id_but_no_declared_secret),
        CASE(hides_more_once_it_can_remember_no_more),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
