#include "../support/testing.h"

#include "kontrak/data/json.h"
#include "kontrak/judges/judge.h"
#include "kontrak/judges/watcher.h"

static const char contract[] = "{rate_limit: {limit: 1, window: 1, limited: 429}, request_id: {header: Id},"
                               " errors: {when: [4xx, 5xx], code: $.code, request_id: $.rid}}";
static const char operation[] = "{id: $.id, state: $.state, version: $.v, idempotency: {volatile: [$.now]},"
                                " lifecycle: {initial: [a], transitions: {a: [b], b: [c]}, final: [c]}}";

/* A row has any of status (200), body, headers, label, key, ref and read: true. */
static struct move move_of(const struct value *row)
{
    const struct value *body = value_get(row, "body"), *headers = value_get(row, "headers");
    struct exchange *exchange = test_exchange(value_get(row, "read") ? ROLE_READ : ROLE_REQUEST);

    exchange->method = "POST";
    exchange->status = value_get(row, "status") ? (int)value_size(value_get(row, "status")) : 200;
    exchange->label = value_text(value_get(row, "label"));
    exchange->key = value_text(value_get(row, "key"));
    exchange->response.body = bytes_of(body ? json_text(test_arena, body) : "");
    FOR_MEMBERS (header, headers)
        message_add_header(exchange->arena, &exchange->response, header->key->text, header->value->text);
    return (struct move){exchange,
                         value_get(row, "ref") ? value_text(value_get(row, "ref")) : "REF",
                         exchange->status < 300,
                         value_get(body, "id"),
                         value_get(body, "state"),
                         value_get(body, "v"),
                         .run = NULL};
}

static enum verdict judged(const char *judge, const char *rows)
{
    struct history history = {.arena = test_arena};
    struct finding finding = finding_new(test_arena);
    struct judge_input input = {&history, yaml(contract), yaml(operation), .finding = &finding};
    const struct value *list = yaml(rows);

    finding.lacked_probe = true;
    FOR_ITEMS (row, list)
        history_add(&history, move_of(row));
    judge_run(yaml(judge), &input);
    return finding.verdict;
}

static enum verdict watched(const char *watch, const char *rows)
{
    struct watcher watcher = {.contract = yaml(contract), .finding = finding_new(test_arena)};
    const struct value *list = yaml(rows);

    assert_int_equal(watcher_start(&watcher, yaml(watch)), 0);
    FOR_ITEMS (row, list)
        watcher_see(&watcher, move_of(row).exchange);
    return watcher.finding.verdict;
}

#define PASSES(verdict) assert_int_equal(verdict, VERDICT_PASS)
#define FAILS(verdict) assert_int_equal(verdict, VERDICT_FAIL)
#define IS_UNSURE(verdict) assert_int_equal(verdict, VERDICT_INCONCLUSIVE)

TEST(with_no_probe_ids_decide)
{
    PASSES(judged("identity: one", "[{body: {id: 7}}, {status: 409}, {body: {id: '7'}}]"));
    FAILS(judged("identity: one", "[{body: {id: 7}}, {body: {id: 8}}]"));
    IS_UNSURE(judged("identity: one", "[{}, {}]"));
    IS_UNSURE(judged("identity: one", "[{status: 409}]"));
    PASSES(judged("identity: separate", "[{label: first, body: {id: 7}}, {label: second, body: {id: 8}}]"));
    FAILS(judged("identity: separate", "[{label: first, body: {id: 7}}, {label: second, body: {id: 7}}]"));
    FAILS(judged("identity: read", "[{label: first, body: {id: 7}}, {label: second, body: {id: 8}}]"));
}

#define FIRST "[{label: first, body: {id: 7, n: 1, now: 1, state: a}}, {label: second, "

TEST(a_replay_may_differ_only_where_the_contract_says)
{
    PASSES(judged("same-response: true", FIRST "body: {id: 7, n: 1, now: 2, state: b}}]"));
    FAILS(judged("same-response: true", FIRST "body: {id: 7, n: 2}}]"));
    FAILS(judged("same-response: true", FIRST "status: 201, body: {id: 7, n: 1}}]"));
    IS_UNSURE(judged("same-response: true", FIRST "body: {id: 8, n: 1}}]"));
    FAILS(judged("same-response: false", FIRST "body: {id: 7, n: 1}}]"));
    PASSES(judged("same-response: false", FIRST "status: 422}]"));
}

#define BORN "[{body: {state: a, v: 9}}, {read: true, "

TEST(states_may_be_skipped_but_not_undone)
{
    FAILS(judged("states: initial", "[{body: {state: b}}]"));
    PASSES(judged("states: transitions", BORN "body: {state: c}}]"));
    PASSES(
        judged("states: transitions", BORN "body: {state: c}}, {read: true, ref: other, body: {state: a}}]"));
    FAILS(judged("states: transitions", BORN "body: {state: b}}, {read: true, body: {state: a}}]"));
    FAILS(judged("states: transitions", BORN "body: {state: z}}]"));
    IS_UNSURE(judged("states: transitions", BORN "body: {}}]"));
}

TEST(a_version_rises_with_the_state)
{
    PASSES(judged("states: version", BORN "body: {state: b, v: 10}}]"));
    FAILS(judged("states: version", BORN "body: {state: b, v: 9}}]"));
    FAILS(judged("states: version", BORN "body: {state: a, v: 8}}]"));
    assert_int_equal(judged("states: version", BORN "body: {state: a, v: 9}}]"), VERDICT_SKIP);
}

#define STORM "[{label: storm}, {label: storm, "

TEST(a_storm_meets_only_successes_and_sound_refusals)
{
    PASSES(judged("storm: enforced", STORM "status: 429}]"));
    FAILS(judged("storm: enforced", STORM "status: 429}, {label: storm, status: 500}]"));
    PASSES(judged("storm: quota", STORM "status: 200}, {label: storm, status: 429}]"));
    FAILS(judged("storm: quota", STORM "status: 200}, {label: storm}, {label: storm, status: 429}]"));
    IS_UNSURE(judged("storm: enforced", "[{label: storm}]"));
    PASSES(judged("storm: retry-after", STORM "status: 429, headers: {Retry-After: 3}}]"));
    FAILS(judged("storm: retry-after", STORM "status: 429, headers: {Retry-After: 4}}]"));
    PASSES(judged("storm: retry-after", STORM "status: 429, headers: {Date: 'Mon, 01 Jan 2024 00:00:00 GMT',"
                                              " Retry-After: 'Mon, 01 Jan 2024 00:00:02 GMT'}}]"));
    FAILS(judged("storm: isolation", STORM "status: 429}, {label: beside, status: 429}]"));
}

TEST(errors_keep_their_envelope_and_their_status)
{
    PASSES(watched("envelope: true", "[{}, {status: 400, body: {code: x, rid: r}}]"));
    FAILS(watched("envelope: true", "[{status: 502}]"));
    FAILS(watched("mapping: true", "[{status: 400, body: {code: x}}, {status: 422, body: {code: x}}]"));
    PASSES(watched("code-in-success: true", "[{body: {code: 0}}]"));
    FAILS(watched("code-in-success: true", "[{body: {code: declined}}]"));
}

TEST(only_replays_share_a_request_id)
{
    PASSES(watched("unique: true", "[{key: k, headers: {Id: r}}, {key: k, headers: {Id: r}}]"));
    FAILS(watched("unique: true", "[{key: k, headers: {Id: r}}, {key: l, headers: {Id: r}}]"));
    FAILS(watched("present: request_id", "[{headers: {Id: r}}, {status: 429}]"));
    FAILS(watched("same-id: true", "[{status: 400, headers: {Id: r}, body: {rid: s}}]"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(with_no_probe_ids_decide),
        CASE(a_replay_may_differ_only_where_the_contract_says),
        CASE(states_may_be_skipped_but_not_undone),
        CASE(a_version_rises_with_the_state),
        CASE(a_storm_meets_only_successes_and_sound_refusals),
        CASE(errors_keep_their_envelope_and_their_status),
        CASE(only_replays_share_a_request_id),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
