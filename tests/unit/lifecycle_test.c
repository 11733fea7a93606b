#include "../support/testing.h"

#include "kontrak/model/lifecycle.h"

static const struct value *invoice(void)
{
    return yaml("lifecycle: {initial: [draft], transitions: {open: [late], late: [open, paid]}, final: "
                "[paid, void]}\n"
                "actions: {issue: {from: [draft], to: open}, cancel: {from: [open], to: void}}");
}

TEST(states_are_declared_anywhere_in_the_lifecycle)
{
    FOR_ITEMS (name, yaml("[draft, open, late, paid, void]"))
        assert_true(lifecycle_declares(invoice(), name));
    assert_false(lifecycle_declares(invoice(), yaml("lost")));
    assert_false(lifecycle_is_final(invoice(), yaml("late")));
}

TEST(a_way_may_take_transitions_and_actions_and_pass_a_loop)
{
    assert_true(lifecycle_leads_to(invoice(), yaml("draft"), yaml("paid")));
    assert_false(lifecycle_leads_to(invoice(), yaml("late"), yaml("draft")));
    assert_false(lifecycle_leads_to(invoice(), yaml("paid"), yaml("[open, void]")));
}

TEST(the_next_action_is_on_a_way_of_actions_alone)
{
    assert_string_equal(lifecycle_next_action(invoice(), yaml("draft"), yaml("[paid, void]")), "issue");
    assert_null(lifecycle_next_action(invoice(), yaml("draft"), yaml("paid")));
    assert_null(lifecycle_next_action(invoice(), yaml("open"), yaml("open")));
}

TEST(numbers_and_times_have_an_order_and_tags_only_change)
{
    assert_int_equal(version_compare(yaml("'9'"), yaml("'10'")), VERSION_ROSE);
    assert_int_equal(version_compare(yaml("2"), yaml("2.0")), VERSION_SAME);
    assert_int_equal(version_compare(yaml("2024-01-01T05:00:00Z"), yaml("2024-01-01T06:00:00+07:00")),
                     VERSION_FELL);
    assert_int_equal(version_compare(yaml("zz"), yaml("aa")), VERSION_ROSE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(states_are_declared_anywhere_in_the_lifecycle),
        CASE(a_way_may_take_transitions_and_actions_and_pass_a_loop),
        CASE(the_next_action_is_on_a_way_of_actions_alone),
        CASE(numbers_and_times_have_an_order_and_tags_only_change),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
