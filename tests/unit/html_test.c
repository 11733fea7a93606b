#include "../support/golden.h"

#include "../../reports/formats.h"
#include "kontrak/base/kept.h"

#include <string.h>

#define HOSTILE "<evil a=\"b\">&lt;\033[2J\r\xc2\x9b\xe2\x80\xae\xe2\x80\xac\xff"

/* The page without its style and script, which the browser test covers. */
static const char *body_of(const json_t *result)
{
    struct buffer page = buffer_new(test_arena);

    render_html(&page, result);

    const char *start = strstr(page.data, "<body>"), *end = strstr(page.data, "<script>");

    assert_true(start && end > start);
    assert_null(strstr(page.data, "<evil"));
    return arena_copy(test_arena, start, (size_t)(end - start));
}

TEST(page_matches_its_golden_file)
{
    assert_golden("page.html", body_of(sample("page")));
}

static void assert_inert(const json_t *result)
{
    static const char *const never[] = {"a=\"b",    ";&lt;\\u001b", "\033", "\r",
                                        "\xc2\x9b", "\xe2\x80\xac", "\xff"};
    const char *start = strstr(body_of(result), "evil");

    for (size_t i = 0; start && i < COUNT_OF(never); i++)
        assert_null(strstr(start, never[i]));
}

TEST(hostile_text_stays_text_in_every_field)
{
    json_t *result = sample("page"), *hostile = json_kept(test_arena, json_string_nocheck(HOSTILE));

    replace_each(result, hostile, assert_inert);
    json_object_set(result, "name", hostile);
    assert_contains(body_of(result),
                    "<h1>&lt;evil a=&quot;b&quot;&gt;&amp;lt;\\u001b[2J\\r\\u009b\\u202e\\u202c\\ufffd</h1>");
}

static void assert_sound(const json_t *result)
{
    const char *body = body_of(result);

    assert_contains(body, "</footer>");
    assert_null(strstr(body, "(null)"));
    assert_null(strstr(body, "nan"));
    assert_null(strstr(body, "inf"));
}

TEST(any_field_may_have_any_value)
{
    json_t *result = sample("page"),
           *strangers = json_kept(test_arena, json_loads("[null, 1e308, -1e308, [{}]]", 0, NULL));

    for (size_t i = 0; i < json_array_size(strangers); i++)
        replace_each(result, json_array_get(strangers, i), assert_sound);
    assert_contains(body_of(json_kept(test_arena, json_object())), "<strong>inconclusive</strong>");
    assert_contains(body_of(strangers), "Nothing was judged");
}

TEST(what_is_shared_is_written_once)
{
    enum { COUNT = 100 };
    json_t *checks = json_kept(test_arena, json_array()), *exchanges = json_kept(test_arena, json_array()),
           *items = json_kept(test_arena, json_array());
    json_t *evidence = json_kept(test_arena, json_array());

    for (int i = 0; i < COUNT; i++) {
        json_array_append_new(evidence, json_integer(i));
        json_array_append_new(exchanges, json_pack("{s:i, s:s}", "id", i, "curl", "curl-line"));
        json_array_append_new(
            checks, json_pack("{s:s, s:s, s:O}", "id", "a.b", "why", "a-reason", "evidence", evidence));
        json_array_append_new(items, json_pack("{s:[s, s]}", "checks", "a.b", "a.b"));
    }

    const char *body = body_of(json_kept(test_arena, json_pack("{s:O, s:O, s:O}", "checks", checks,
                                                               "exchanges", exchanges, "checklist", items)));

    assert_int_equal(occurrences(body, "curl-line"), COUNT);
    assert_int_equal(occurrences(body, "a-reason"), COUNT);
    assert_int_equal(occurrences(body, "href=\"#x"), COUNT - 1);
    assert_int_equal(occurrences(body, "<a class=\"row"), COUNT - 1);
}

TEST(figures_say_what_they_leave_out)
{
    enum { COUNT = 40 };
    json_t *exchanges = json_kept(test_arena, json_array()), *evidence = json_kept(test_arena, json_array()),
           *states = json_kept(test_arena, json_array());

    for (int i = 0; i < 2 * COUNT; i++) {
        json_array_append_new(evidence, json_integer(i));
        json_array_append_new(states, json_integer(i));
        json_array_append_new(exchanges,
                              json_pack("{s:i, s:s, s:s, s:i}", "id", i, "role", "arrival", "label",
                                        i < COUNT ? "race" : "attempt 1 of run 1", "sent_ms", 0));
    }

    const char *body =
        body_of(json_kept(test_arena, json_pack("{s:[{s:O, s:{s:O}}], s:O}", "checks", "evidence", evidence,
                                                "lifecycle", "initial", states, "exchanges", exchanges)));

    assert_contains(body, "The first 30 are drawn.");
    assert_contains(body, "A row ends after 20.");
    assert_contains(body, "Only 24 states are drawn.");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(page_matches_its_golden_file),    CASE(hostile_text_stays_text_in_every_field),
        CASE(any_field_may_have_any_value),    CASE(what_is_shared_is_written_once),
        CASE(figures_say_what_they_leave_out),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
