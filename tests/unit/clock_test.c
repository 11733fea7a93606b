#include "../support/testing.h"

#include "kontrak/base/clock.h"

static double time_of(const char *text)
{
    double seconds;

    return clock_parse_rfc3339(&seconds, text) ? seconds : -1;
}

static double duration_of(const char *text)
{
    double seconds;

    return duration_parse(&seconds, text) ? seconds : -1;
}

TEST(times_take_zones_and_fractions)
{
    assert_string_equal(clock_rfc3339(test_arena, 86400.9), "1970-01-02T00:00:00Z");
    assert_true(time_of("1970-01-02T07:00:00.5+07:00") == 86400.5);
    assert_true(time_of("1970-01-01T22:30:00-01:30") == 86400);
    assert_true(time_of("1970-01-02t00:00:00z") == 86400);
    assert_true(time_of("2024-02-29T00:00:00Z") > 0);
}

TEST(impossible_times_are_refused)
{
    static const char *const wrong[] = {"",
                                        "2026-01-01",
                                        "2026-02-29T00:00:00Z",
                                        "2026-01-01T25:00:00Z",
                                        "2026-01-01T00:00:00.5e3Z",
                                        "2026-01-01T00:00:00Zx"};

    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_true(time_of(wrong[i]) == -1);
}

TEST(durations_are_read_and_shown)
{
    static const char *const wrong[] = {"", "s", "-1s", "1e3", "0x10", "1.2.3s", "5 s", "1w"};

    assert_true(duration_of("250ms") == 0.25 && duration_of("1.5m") == 90 && duration_of("2") == 2);
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_true(duration_of(wrong[i]) == -1);
    assert_string_equal(duration_text(test_arena, 0.25), "250 ms");
    assert_string_equal(duration_text(test_arena, 660), "11 min");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(times_take_zones_and_fractions),
        CASE(impossible_times_are_refused),
        CASE(durations_are_read_and_shown),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
