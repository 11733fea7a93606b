/* The timing judges, on histories made up from a fixed seed. */
#include "../support/testing.h"

#include "kontrak/judges/judge.h"

#include <stdlib.h>

enum { AUDITS = 10000, RUNS = 15, RETRIES = 3 };

static const double base = 0.2, most_noise = 0.01;
static unsigned short seed[3];

static double between(double low, double high)
{
    return low + (high - low) * erand48(seed);
}

/* `ceiling` doubles from the base; `previous` is the wait before, or the base. */
typedef double policy(double ceiling, double previous);

#define POLICY(name, wait)                                                                                   \
    static double name(double ceiling __attribute__((unused)), double previous __attribute__((unused)))      \
    {                                                                                                        \
        return (wait);                                                                                       \
    }

POLICY(full_jitter, between(0, ceiling))
POLICY(equal_jitter, between(ceiling / 2, ceiling))
POLICY(decorrelated_jitter, between(base, 3 * previous))
POLICY(no_wait, 0)
POLICY(fixed_wait, base)
POLICY(no_jitter, ceiling)
POLICY(never_grows, between(0, base))

/* The runs are interleaved, as a sender's events are. */
static struct history blank_history(size_t retries)
{
    struct history history = {.arena = test_arena};

    for (size_t i = 0; i < RUNS * (retries + 1); i++) {
        struct exchange *arrival = exchange_new(ROLE_ARRIVAL);

        history_add(&history,
                    (struct move){.exchange = arrival, .ref = arena_printf(test_arena, "run-%zu", i % RUNS)});
        exchange_release(arrival);
    }
    return history;
}

static void play(struct history *history, policy *wait_of)
{
    for (size_t run = 0; run < RUNS; run++) {
        double now = 0, wait = base, ceiling = base;

        for (size_t i = run; i < history->count; i += RUNS) {
            history->moves[i].exchange->started = now;
            history->moves[i].exchange->finished = now += between(0, 1);
            wait = wait_of(ceiling, wait);
            now += wait + between(0, most_noise);
            ceiling *= 2;
        }
    }
}

static enum verdict verdict_of(const struct history *history, const struct value *judge,
                               const struct value *retry)
{
    struct finding finding = finding_new(arena_new());

    judge_run(judge, &(struct judge_input){.history = history, .retry = retry, .finding = &finding});
    arena_free(finding.arena);
    return finding.verdict;
}

/* The percentage of audits in which one of the judges finds fault. */
static double faulted(const char *name, policy *wait_of, const char *judges)
{
    const struct value *retry = yaml("min_delay: 100ms"), *list = yaml(judges);
    struct history history = blank_history(RETRIES);
    size_t count = 0;

    seed[0] = seed[1] = seed[2] = 1;
    for (size_t audit = 0; audit < AUDITS; audit++) {
        bool is_faulted = false;

        play(&history, wait_of);
        FOR_ITEMS (judge, list) {
            enum verdict verdict = verdict_of(&history, judge, retry);

            assert_true(verdict == VERDICT_PASS || verdict == VERDICT_FAIL);
            is_faulted |= verdict == VERDICT_FAIL;
        }
        count += is_faulted ? 1 : 0;
    }
    print_message("%s: %zu of %d\n", name, count, AUDITS);
    return 100.0 * (double)count / AUDITS;
}

TEST(correct_clients_are_seldom_faulted)
{
    const char *all = "[{gaps: backoff}, {gaps: grows}, {gaps: jitter}]";

    assert_true(faulted("full jitter", full_jitter, all) < 1);
    assert_true(faulted("equal jitter", equal_jitter, all) < 1);
    assert_true(faulted("decorrelated jitter", decorrelated_jitter, all) < 1);
}

TEST(each_fault_is_caught_by_its_own_rule)
{
    assert_true(faulted("no wait", no_wait, "[{gaps: backoff}]") > 99);
    assert_true(faulted("a fixed wait", fixed_wait, "[{gaps: grows}]") > 99);
    assert_true(faulted("no jitter", no_jitter, "[{gaps: jitter}]") > 99);
    assert_true(faulted("jitter that never grows", never_grows, "[{gaps: grows}]") > 95);
}

TEST(too_few_retries_do_not_apply)
{
    const struct value *retry = yaml("min_delay: 100ms");
    struct history none = blank_history(0), one = blank_history(1);

    play(&one, fixed_wait);
    assert_int_equal(verdict_of(&none, yaml("gaps: backoff"), retry), VERDICT_SKIP);
    assert_int_equal(verdict_of(&one, yaml("gaps: grows"), retry), VERDICT_SKIP);
    assert_int_equal(verdict_of(&one, yaml("gaps: backoff"), retry), VERDICT_PASS);
}

TEST(a_watch_cut_short_can_only_pass_or_be_unsure)
{
    const struct value *retry = yaml("min_delay: 100ms"), *judge = yaml("gaps: backoff");
    struct history none = blank_history(0), some = blank_history(RETRIES);

    none.is_cut_short = some.is_cut_short = true;
    assert_int_equal(verdict_of(&none, judge, retry), VERDICT_INCONCLUSIVE);
    play(&some, no_wait);
    assert_int_equal(verdict_of(&some, judge, retry), VERDICT_INCONCLUSIVE);
    play(&some, fixed_wait);
    assert_int_equal(verdict_of(&some, judge, retry), VERDICT_PASS);
}

/* Each attempt is held up at random, and kontrak has measured that. */
static void hold_up(struct history *history, double longest)
{
    for (size_t run = 0; run < RUNS; run++) {
        double so_far = 0;

        for (size_t i = run; i < history->count; i += RUNS) {
            struct exchange *arrival = history->moves[i].exchange;

            so_far += arrival->delay = between(0, longest);
            arrival->started += so_far;
            arrival->finished += so_far;
        }
    }
}

static enum verdict when_busy(policy *wait_of, const char *judge, double longest_delay)
{
    struct history history = blank_history(RETRIES);

    play(&history, wait_of);
    hold_up(&history, longest_delay);
    return verdict_of(&history, yaml(judge), yaml("min_delay: 100ms"));
}

TEST(a_busy_machine_earns_no_pass)
{
    seed[0] = seed[1] = seed[2] = 1;
    for (size_t audit = 0; audit < 100; audit++) {
        assert_int_not_equal(when_busy(no_wait, "gaps: backoff", 0.3), VERDICT_PASS);
        assert_int_not_equal(when_busy(fixed_wait, "gaps: grows", 0.3), VERDICT_PASS);
        assert_int_not_equal(when_busy(no_jitter, "gaps: jitter", 0.3), VERDICT_PASS);
    }
    assert_int_equal(when_busy(no_jitter, "gaps: jitter", 0.3), VERDICT_INCONCLUSIVE);
}

TEST(waits_that_stand_out_from_the_delays_pass)
{
    seed[0] = seed[1] = seed[2] = 1;
    assert_int_equal(when_busy(equal_jitter, "gaps: backoff", 0.05), VERDICT_PASS);
    assert_int_equal(when_busy(equal_jitter, "gaps: grows", 0.05), VERDICT_PASS);
    assert_int_equal(when_busy(equal_jitter, "gaps: jitter", 0.05), VERDICT_PASS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(correct_clients_are_seldom_faulted), CASE(each_fault_is_caught_by_its_own_rule),
        CASE(a_busy_machine_earns_no_pass),       CASE(waits_that_stand_out_from_the_delays_pass),
        CASE(too_few_retries_do_not_apply),       CASE(a_watch_cut_short_can_only_pass_or_be_unsure),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
