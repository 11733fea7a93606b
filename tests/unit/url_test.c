#include "../support/testing.h"

#include "kontrak/io/url.h"

static struct origin origin_of(const char *url)
{
    struct origin origin;

    assert_true(url_origin(&origin, test_arena, url));
    return origin;
}

TEST(an_origin_has_one_spelling)
{
    assert_string_equal(origin_of("HTTPS://user:word@API.Example.com/v1?a#b").text,
                        "https://api.example.com:443");
    assert_string_equal(origin_of("http://[::1]:8080").text, "http://[::1]:8080");
}

TEST(only_the_host_makes_an_address_loopback)
{
    FOR_ITEMS (url,
               yaml("['http://127.9.9.9', 'http://LOCALHOST:1', 'http://api.localhost', 'http://[::1]']"))
        assert_true(origin_of(url->text).is_loopback);
    FOR_ITEMS (url,
               yaml("['http://127.0.0.1.example.com', 'http://localhost@example.com', 'http://notlocalhost',"
                    " 'http://example.com/localhost', 'http://192.0.2.1']"))
        assert_false(origin_of(url->text).is_loopback);
}

TEST(only_http_has_an_origin)
{
    struct origin origin;

    FOR_ITEMS (url, yaml("['ftp://example.com', 'example.com', '/v1', 'http://', '']"))
        assert_false(url_origin(&origin, test_arena, url->text));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(an_origin_has_one_spelling),
        CASE(only_the_host_makes_an_address_loopback),
        CASE(only_http_has_an_origin),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
