/* What steps make of a response: its outcome, a tally, a probe's goal and the history. */
#include "../support/testing.h"

#include "kontrak/client/request.h"
#include "kontrak/runtime/expect.h"
#include "kontrak/runtime/gauge.h"

#include <math.h>

static const char contract_text[] = "{errors: {when: [4xx, 5xx], conflict: 412}, rate_limit: {limited: 503}}";

static struct attempt attempt_at(const char *rules, int status, const char *body, bool is_duplicate)
{
    struct exchange *exchange = test_exchange(ROLE_REQUEST);
    struct intent *intent = ARENA_NEW(test_arena, struct intent);
    struct actor *actor = ARENA_NEW(test_arena, struct actor);

    exchange->method = "POST";
    exchange->url = "/orders";
    exchange->status = status;
    exchange->response.body = bytes_of(body);
    intent->subject.section =
        yaml(arena_printf(test_arena, "{success: 201, id: $.id, idempotency: {%s}}", rules));
    intent->variables = value_clone(test_arena, yaml(is_duplicate ? "{id: a}" : "{}"));
    actor->intent = intent;
    return (struct attempt){actor, exchange, is_duplicate, is_duplicate, .event = NULL};
}

static const char *outcomes_of(const char *rules, int status, const char *body, bool is_duplicate)
{
    struct attempt attempt = attempt_at(rules, status, body, is_duplicate);
    struct buffer names = buffer_new(test_arena);

    for (unsigned outcome = 0; outcome < OUTCOME_ANY; outcome++)
        if (attempt_is(&attempt, OUTCOMES(outcome), yaml(contract_text)))
            buffer_printf(&names, "%s%s", names.length ? " " : "", outcome_name((enum outcome)outcome));
    return names.data;
}

TEST(a_replay_is_a_later_copy_that_names_the_same_resource)
{
    assert_string_equal(outcomes_of("", 201, "{\"id\": \"a\"}", false), "success");
    assert_string_equal(outcomes_of("", 201, "{\"id\": \"a\"}", true), "success replay");
    assert_string_equal(outcomes_of("", 201, "{\"id\": \"b\"}", true), "success");
    assert_string_equal(outcomes_of("marker: $.again", 201, "{\"id\": \"a\"}", true), "success");
    assert_string_equal(outcomes_of("marker: $.again", 201, "{\"id\": \"a\", \"again\": true}", true),
                        "success replay");
}

TEST(a_refused_duplicate_is_a_replay_and_no_success)
{
    assert_string_equal(outcomes_of("replay: 409", 409, "{}", true), "replay");
    assert_string_equal(outcomes_of("replay: 409", 409, "{}", false), "");
}

TEST(only_a_duplicate_is_in_flight_and_throttling_is_nothing_else)
{
    assert_string_equal(outcomes_of("in_flight: 202", 202, "{}", true), "in_flight");
    assert_string_equal(outcomes_of("in_flight: 202", 202, "{}", false), "");
    assert_string_equal(outcomes_of("mismatch: 503", 503, "{}", true), "limited");
    assert_string_equal(outcomes_of("", 412, "{}", false), "conflict");
}

static struct finding tallied(const char *matcher, int first, int second)
{
    struct tally_rule rule = {yaml("2xx"), 0, yaml(matcher)};
    struct expectation expect = {.tally = &rule, .tally_count = 1};
    struct tally *tally = tally_new(test_arena, &expect);
    struct case_context context = {.arena = test_arena, .finding = finding_new(test_arena)};
    struct attempt attempts[] = {attempt_at("", first, "", false), attempt_at("", second, "", false)};

    tally_add(tally, &attempts[0], yaml(contract_text));
    tally_add(tally, &attempts[1], yaml(contract_text));
    tally_check(tally, &context, NULL);
    return context.finding;
}

TEST(a_tally_counts_the_responses_that_fit)
{
    assert_int_equal(tallied("1", 200, 409).verdict, VERDICT_PASS);
    assert_int_equal(tallied("{ge: 1}", 200, 201).verdict, VERDICT_PASS);
    assert_int_equal(tallied("1", 200, 200).verdict, VERDICT_FAIL);
    assert_string_equal(tallied("1", 500, 409).actual, "1 of 409, 1 of 500");
}

TEST(a_goal_has_the_bounds_of_its_matcher)
{
    assert_true(goal_of(yaml("2")).least == 2 && goal_of(yaml("{equals: 2}")).most == 2);
    assert_true(goal_of(yaml("{gt: 0, lt: 3}")).least == 1 && goal_of(yaml("{gt: 0, lt: 3}")).most == 2);
    assert_true(isinf(goal_of(yaml("{ge: 1}")).most) && isinf(goal_of(yaml("paid")).least));
}

TEST(a_history_keeps_every_move_but_only_some_bodies)
{
    struct history history = {.arena = test_arena};
    size_t kept = 0;

    history_note(&history, (struct move){.exchange = attempt_at("", 404, "", false).exchange, .ref = "a"});
    history_add(&history, (struct move){.exchange = attempt_at("", 200, "", false).exchange, .ref = "a"});
    FOR_EVIDENCE (move, &history)
        kept += move->exchange->status == 200;
    assert_int_equal(kept, 1);
    assert_true(history.count == 2 && history.moves[0].status == 404 && !history.moves[0].exchange);
}

TEST(an_empty_form_cannot_be_broken)
{
    assert_int_equal(request_encode(test_arena, yaml("{}"), true, ENCODING_BROKEN).length, 0);
    assert_string_equal(request_encode(test_arena, yaml("{}"), false, ENCODING_BROKEN).data, "{,");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_replay_is_a_later_copy_that_names_the_same_resource),
        CASE(a_refused_duplicate_is_a_replay_and_no_success),
        CASE(only_a_duplicate_is_in_flight_and_throttling_is_nothing_else),
        CASE(a_tally_counts_the_responses_that_fit),
        CASE(a_goal_has_the_bounds_of_its_matcher),
        CASE(a_history_keeps_every_move_but_only_some_bodies),
        CASE(an_empty_form_cannot_be_broken),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
