#include "../support/property.h"

#include "kontrak/judges/order.h"

#include <math.h>

enum { HELD, CAPTURED, CANCELED, SETTLED, DISPUTED, STATES };
enum { CAPTURE, CANCEL, REFUND };
enum { MOST_WRITES = 6, PLENTY = 100000 };

#define SET(state) ((uint64_t)1 << (state))

static struct model_action actions[] = {
    [CAPTURE] = {SET(HELD), CAPTURED, 0},
    [CANCEL] = {SET(HELD), CANCELED, 0},
    [REFUND] = {SET(CAPTURED), NO_STATE, 2},
};
static const struct model payments = {
    STATES,
    SET(CANCELED) | SET(DISPUTED),
    .next = {[HELD] = SET(CAPTURED) | SET(CANCELED) | SET(SETTLED),
             [CAPTURED] = SET(SETTLED),
             [SETTLED] = SET(DISPUTED)},
    .ahead = {[HELD] = SET(CAPTURED) | SET(CANCELED) | SET(SETTLED) | SET(DISPUTED),
              [CAPTURED] = SET(SETTLED) | SET(DISPUTED),
              [SETTLED] = SET(DISPUTED)},
    .actions = actions,
    .action_count = COUNT_OF(actions)};

#define DID(action, from, to)                                                                                \
    {                                                                                                        \
        WRITE_ACTION, WRITE_SUCCEEDED, action, from, .end = (to)                                             \
    }
#define REFUSED(action, from, to)                                                                            \
    {                                                                                                        \
        WRITE_ACTION, WRITE_REFUSED, action, from, .end = (to)                                               \
    }
#define EVENT(state, from)                                                                                   \
    {                                                                                                        \
        WRITE_EVENT, WRITE_SUCCEEDED, state, from, .end = INFINITY                                           \
    }
#define UPDATE(sent, shown, from, to)                                                                        \
    {                                                                                                        \
        WRITE_UPDATE, WRITE_SUCCEEDED, 0, from, to, sent, .shown_version = (shown)                           \
    }
#define PROBLEM(last, ...)                                                                                   \
    ((struct order_problem){&payments, (struct write[]){__VA_ARGS__},                                        \
                            sizeof((struct write[]){__VA_ARGS__}) / sizeof(struct write), SET(HELD),         \
                            SET(last), 1, NULL, PLENTY})

static bool fits(struct order_problem problem)
{
    return order_find(&problem).verdict == ORDER_FOUND;
}

TEST(writes_that_overlap_may_go_in_either_order)
{
    assert_true(fits(PROBLEM(CAPTURED, DID(REFUND, 0, 2), DID(CAPTURE, 1, 3))));
    assert_false(fits(PROBLEM(CAPTURED, DID(REFUND, 0, 1), DID(CAPTURE, 2, 3))));
    assert_false(fits(PROBLEM(CAPTURED, DID(CANCEL, 0, 2), DID(CAPTURE, 1, 3))));
}

TEST(an_action_succeeds_just_as_often_as_it_may)
{
    struct order_problem early =
        PROBLEM(CAPTURED, DID(CAPTURE, 0, 1), DID(REFUND, 2, 3), REFUSED(REFUND, 4, 5));
    struct order order = order_find(&early);

    assert_int_equal(order.verdict, ORDER_IMPOSSIBLE);
    assert_int_equal(order.stuck_at, 2);
    assert_int_equal(order.states, SET(CAPTURED));
    assert_true(fits(
        PROBLEM(CAPTURED, DID(CAPTURE, 0, 1), DID(REFUND, 2, 3), DID(REFUND, 2, 3), REFUSED(REFUND, 4, 5))));
    assert_false(
        fits(PROBLEM(CAPTURED, DID(CAPTURE, 0, 1), DID(REFUND, 2, 3), DID(REFUND, 2, 3), DID(REFUND, 2, 3))));
}

TEST(a_repeat_in_the_state_that_it_leads_to_has_no_effect)
{
    struct order_problem twice = PROBLEM(CANCELED, DID(CANCEL, 0, 1), DID(CANCEL, 2, 3));

    twice.effects = (struct effect_range[3]){[CANCEL] = {1, 1}};
    assert_true(fits(twice));
    twice.effects = (struct effect_range[3]){[CANCEL] = {2, 2}};
    assert_false(fits(twice));
}

TEST(an_event_acts_at_any_later_moment)
{
    assert_true(fits(PROBLEM(SETTLED, EVENT(SETTLED, 0), DID(CAPTURE, 5, 6))));
    assert_false(fits(PROBLEM(SETTLED, REFUSED(CAPTURE, 0, 1), EVENT(SETTLED, 2))));
    assert_false(fits(PROBLEM(HELD, EVENT(SETTLED, 0))));
    assert_true(fits(PROBLEM(HELD, EVENT(DISPUTED, 0))));
    assert_true(fits(PROBLEM(DISPUTED, EVENT(DISPUTED, 0))));
    assert_false(fits(PROBLEM(SETTLED, EVENT(SETTLED, 0), DID(CANCEL, 0, 1))));
    assert_true(fits(PROBLEM(HELD, {WRITE_EVENT, WRITE_REFUSED, DISPUTED, 0, .end = 1})));
    assert_false(fits(PROBLEM(HELD, {WRITE_EVENT, WRITE_REFUSED, SETTLED, 0, .end = 1})));
    assert_false(
        fits(PROBLEM(SETTLED, {WRITE_EVENT, WRITE_SUCCEEDED, SETTLED, 0, 1, .had_no_effect = true})));
}

TEST(one_version_is_updated_once)
{
    assert_true(fits(PROBLEM(HELD, UPDATE(1, 2, 0, 1), UPDATE(2, 3, 2, 3))));
    assert_false(fits(PROBLEM(HELD, UPDATE(1, 2, 0, 1), UPDATE(1, 3, 0, 1))));
    assert_false(fits(PROBLEM(HELD, {WRITE_UPDATE, WRITE_REFUSED, 0, 0, .end = 1})));
    assert_true(fits(PROBLEM(CANCELED, DID(CANCEL, 0, 1), {WRITE_UPDATE, WRITE_REFUSED, 0, 2, .end = 3})));
}

TEST(an_unknown_result_may_be_either)
{
    assert_true(fits(PROBLEM(HELD, {WRITE_ACTION, WRITE_UNKNOWN, CANCEL, 0, .end = INFINITY})));
    assert_true(fits(PROBLEM(CANCELED, {WRITE_ACTION, WRITE_UNKNOWN, CANCEL, 0, .end = INFINITY})));
}

TEST(a_resource_drifts_only_where_the_model_lets_it)
{
    struct order_problem problem = PROBLEM(CANCELED, REFUSED(CAPTURE, 0, 1));
    struct model expiring = payments;

    assert_false(fits(problem));
    expiring.drift[HELD] = SET(CANCELED);
    problem.model = &expiring;
    assert_true(fits(problem));
}

TEST(past_the_bound_on_its_work_nothing_is_decided)
{
    struct write writes[SET_CAPACITY + 1];
    struct order_problem problem = {&payments, writes, 30, SET(HELD), SET(CAPTURED), .most_work = 1000};

    for (size_t i = 0; i < COUNT_OF(writes); i++)
        writes[i] = (struct write)REFUSED(REFUND, 0, 1);
    assert_int_equal(order_find(&problem).verdict, ORDER_TOO_HARD);
    problem.count = COUNT_OF(writes);
    problem.final = SET(HELD);
    assert_int_equal(order_find(&problem).verdict, ORDER_TOO_HARD);
}

/* Tries every order of every choice of the writes, and remembers nothing. */
static bool brute_force(const struct order_problem *problem, struct position here, double latest_start)
{
    uint64_t places = problem->model->drift[here.state] | set_of(here.state);
    bool is_whole = true;

    for (size_t i = 0; i < problem->count; i++)
        is_whole &= set_has(here.done, i) || problem->writes[i].result == WRITE_UNKNOWN;
    for (here.state = 0; here.state < STATES; here.state++) {
        if (!set_has(places, here.state))
            continue;
        if (is_whole && model_may_end(problem, here))
            return true;
        for (size_t i = 0; i < problem->count; i++) {
            struct position after[2];

            if (set_has(here.done, i) || problem->writes[i].end < latest_start)
                continue;
            for (size_t n = model_step(after, problem, here, i); n > 0; n--)
                if (brute_force(problem, after[n - 1], fmax(latest_start, problem->writes[i].start)))
                    return true;
        }
    }
    return false;
}

static struct write any_write(void)
{
    struct write write = {.kind = (enum write_kind)any_below(3), .result = (enum write_result)any_below(3)};

    write.which = any_below(write.kind == WRITE_EVENT ? STATES : COUNT_OF(actions));
    write.start = (double)any_below(10);
    write.end = write.start + (double)any_below(5);
    if (write.result == WRITE_UNKNOWN || (write.kind == WRITE_EVENT && write.result == WRITE_SUCCEEDED))
        write.end = INFINITY;
    write.sent_version = any_below(4);
    write.shown_version = any_below(4);
    write.had_no_effect = any_below(8) == 0;
    return write;
}

static size_t verdicts[2];

PROPERTY(the_search_agrees_with_brute_force, 5000)
{
    struct model model = payments;
    struct write writes[MOST_WRITES];
    struct effect_range effects[COUNT_OF(actions)];
    struct order_problem problem = {&model, writes, .initial = SET(HELD), .initial_version = 1,
                                    .most_work = PLENTY};

    problem.count = any_below(MOST_WRITES + 1);
    problem.final = any_below(SET(STATES));
    if (any_below(4) == 0)
        model.drift[CAPTURED] = model.ahead[CAPTURED];
    for (size_t i = 0; i < COUNT_OF(effects); i++)
        effects[i] = (struct effect_range){any_below(4) == 0, 1};
    if (any_below(3) == 0)
        problem.effects = effects;
    for (size_t i = 0; i < problem.count; i++)
        writes[i] = any_write();

    bool exists = brute_force(&problem, (struct position){.state = HELD, .version = 1}, 0);

    assert_int_equal(order_find(&problem).verdict, exists ? ORDER_FOUND : ORDER_IMPOSSIBLE);
    verdicts[exists]++;
}

TEST(those_trials_had_both_verdicts)
{
    size_t trials = verdicts[0] + verdicts[1];

    assert_true(verdicts[0] >= trials / 5 && verdicts[1] >= trials / 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(writes_that_overlap_may_go_in_either_order),
        CASE(an_action_succeeds_just_as_often_as_it_may),
        CASE(a_repeat_in_the_state_that_it_leads_to_has_no_effect),
        CASE(an_event_acts_at_any_later_moment),
        CASE(one_version_is_updated_once),
        CASE(an_unknown_result_may_be_either),
        CASE(a_resource_drifts_only_where_the_model_lets_it),
        CASE(past_the_bound_on_its_work_nothing_is_decided),
        PROPERTY_CASE(the_search_agrees_with_brute_force),
        CASE(those_trials_had_both_verdicts),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
