#include "../support/testing.h"

#include "kontrak/data/prometheus.h"

static double sum(const char *text, const char *counter)
{
    double total = -1;

    assert_true(prometheus_sum(&total, bytes_of(text), counter));
    return total;
}

TEST(a_counter_is_summed_over_its_labels)
{
    const char *text = "# HELP hits_total hits_total 100\r\n"
                       "hits_total{a=\"} 50\",b=\"\\\"}\\\\\"} 1 1700000000\r\n"
                       "hits_total 2e0\n"
                       "\n"
                       "hits_total_bytes 400\n"
                       "hits_created 99";

    assert_true(sum(text, "hits_total") == 3);
    assert_true(sum(text, "hits") == 3);
    assert_true(sum(text, "misses_total") == 0);
}

TEST(other_text_is_refused)
{
    static const char *const texts[] = {"<html>", "{\"hits\": 1}", "hits{a=\"} 1", "hits\n1", "hits 1x"};
    double total;

    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_false(prometheus_sum(&total, bytes_of(texts[i]), "hits"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {CASE(a_counter_is_summed_over_its_labels),
                                       CASE(other_text_is_refused)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
