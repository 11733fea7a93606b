#include "../support/testing.h"

#include "kontrak/base/clock.h"
#include "kontrak/base/encoding.h"
#include "kontrak/demo/demo.h"

#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define MAIN_TENANT "Authorization: Bearer demo-token-main-7f3a9c\r\n"
#define OTHER_TENANT "Authorization: Bearer demo-token-other-52be81\r\n"
#define READER "Authorization: Bearer demo-token-reader-0d64e5\r\n"
#define EXPIRED "Authorization: Bearer demo-token-expired-b92a47\r\n"
#define GRANT "grant_type=client_credentials&client_id=demo-client"
#define KEY "Idempotency-Key: one\r\n"
#define PAYMENT "{\"reference\":\"r1\",\"amount\":{\"value\":5,\"currency\":\"IDR\"}}"
#define EVENT "{\"type\":\"order.succeeded\", \"data\":{\"id\":\"o1\",\"version\":3}}"

/* The test and the demo share one thread, so a test decides what has arrived when the demo runs. */
struct bench {
    struct event_base *loop;
    struct demo *demo;
    const char *contract, *port;
};

static void stop(void *object)
{
    struct bench *bench = object;

    demo_stop(bench->demo);
    event_base_free(bench->loop);
}

static const struct bench *start(const char *fault)
{
    static const char origin[] = "base_url: http://127.0.0.1:";
    struct bench *bench = ARENA_NEW(test_arena, struct bench);
    struct error err;

    bench->loop = event_base_new();
    assert_int_equal(demo_start(&bench->demo, bench->loop, &fault, fault ? 1 : 0, &err), 0);
    arena_defer(test_arena, stop, bench);
    bench->contract = demo_contract(test_arena, bench->demo, "/opt/it's/kontrak");
    assert_contains(bench->contract, origin);
    bench->port = strstr(bench->contract, origin) + strlen(origin);
    return bench;
}

static int send_request(const struct bench *bench, const char *target, const char *headers, const char *body)
{
    const char *text = arena_printf(
        test_arena, "%s HTTP/1.1\r\nHost: demo\r\nConnection: close\r\nContent-Length: %zu\r\n%s\r\n%s",
        target, strlen(body), headers, body);

    return send_to_loopback(bench->port, text);
}

static const char *await_response(const struct bench *bench, int fd)
{
    struct buffer response = buffer_new(test_arena);
    double deadline = clock_monotonic() + 10;
    char part[1024];

    for (ssize_t length; (length = recv(fd, part, sizeof part, MSG_DONTWAIT)) != 0;) {
        assert_true(clock_monotonic() < deadline);
        if (length > 0)
            buffer_add(&response, part, (size_t)length);
        event_base_loop(bench->loop, EVLOOP_NONBLOCK);
    }
    close(fd);
    return response.data;
}

static const char *ask(const struct bench *bench, const char *target, const char *headers, const char *body)
{
    return await_response(bench, send_request(bench, target, headers, body));
}

static const char *pay(const struct bench *bench, const char *headers, const char *body)
{
    return ask(bench, "POST /v1/payments", headers, body);
}

static const char *body_of(const char *response)
{
    return strstr(response, "\r\n\r\n") + 4;
}

static void assert_booked(const struct bench *bench, const char *account, int count)
{
    const char *response =
        ask(bench, arena_printf(test_arena, "GET /v1/ledger/%s", account), MAIN_TENANT, "");

    assert_string_equal(body_of(response), arena_printf(test_arena, "{\"count\":%d}", count));
}

/* Signs EVENT with the contract's secret, and sends `body`. */
static const char *deliver(const struct bench *bench, long age, const char *body)
{
    const char *secret = strstr(bench->contract, "whsec_") + strlen("whsec_");
    long timestamp = (long)clock_unix() - age;
    const char *message = arena_printf(test_arena, "e1.%ld.%s", timestamp, EVENT);
    unsigned char mac[SHA256_DIGEST_LENGTH];
    struct bytes key;

    assert_true(base64_decode(&key, test_arena, arena_copy(test_arena, secret, strcspn(secret, "\n"))));
    HMAC(EVP_sha256(), key.data, (int)key.length, (const unsigned char *)message, strlen(message), mac, NULL);

    const char *headers =
        arena_printf(test_arena, "webhook-id: e1\r\nwebhook-timestamp: %ld\r\nwebhook-signature: v1,%s\r\n",
                     timestamp, base64_encode(test_arena, (struct bytes){(const char *)mac, sizeof mac}));

    return ask(bench, "POST /webhooks", headers, body);
}

static void pay_twice_at_once(const struct bench *bench)
{
    int first = send_request(bench, "POST /v1/payments", MAIN_TENANT KEY, PAYMENT);
    int second = send_request(bench, "POST /v1/payments", MAIN_TENANT KEY, PAYMENT);

    await_response(bench, first);
    await_response(bench, second);
}

static const char *pay_out_and_compensate(const char *account)
{
    const struct bench *bench = start(NULL);
    const char *body = arena_printf(test_arena, "{\"account\":\"%s\",%s", account, &PAYMENT[1]);
    const char *id = strstr(body_of(ask(bench, "POST /v1/payouts", MAIN_TENANT KEY, body)), "out_");
    const char *target =
        arena_printf(test_arena, "POST /v1/payouts/%.*s/compensate", (int)strcspn(id, "\""), id);
    const char *response;

    do
        response = ask(bench, target, MAIN_TENANT KEY, "{}");
    while (strstr(response, "wrong_state"));
    return response;
}

TEST(a_used_key_replays_the_first_response)
{
    const struct bench *bench = start(NULL);
    const char *first = pay(bench, MAIN_TENANT KEY, PAYMENT);
    const char *again = pay(bench, MAIN_TENANT KEY,
                            "{\"amount\": {\"currency\": \"IDR\", \"value\": 5}, \"reference\": \"r1\"}");

    assert_contains(first, "HTTP/1.1 201");
    assert_contains(again, "Idempotent-Replayed: true");
    assert_string_equal(body_of(again), body_of(first));
    assert_booked(bench, "payments/r1", 1);
}

TEST(a_used_key_refuses_another_body)
{
    const struct bench *bench = start(NULL);

    pay(bench, MAIN_TENANT KEY, PAYMENT);
    assert_contains(pay(bench, MAIN_TENANT KEY, "{\"reference\":\"r2\"}"), "\"code\":\"key_reused\"");
    assert_booked(bench, "payments/r2", 0);
}

TEST(a_key_belongs_to_its_tenant)
{
    const struct bench *bench = start(NULL);
    const char *first = pay(bench, MAIN_TENANT KEY, PAYMENT), *other = pay(bench, OTHER_TENANT KEY, PAYMENT);

    assert_contains(other, "HTTP/1.1 201");
    assert_string_not_equal(body_of(other), body_of(first));
    assert_contains(pay(bench, KEY, PAYMENT), "HTTP/1.1 401");
}

TEST(copies_act_once_unless_the_race_fault_is_on)
{
    const struct bench *correct = start(NULL), *racy = start("race");

    pay_twice_at_once(correct);
    assert_booked(correct, "payments/r1", 1);
    pay_twice_at_once(racy);
    assert_booked(racy, "payments/r1", 2);
}

TEST(a_write_outlives_its_caller)
{
    const struct bench *bench = start(NULL);
    const char *response;

    close(send_request(bench, "POST /v1/payments", MAIN_TENANT KEY, PAYMENT));
    event_base_loop(bench->loop, EVLOOP_NONBLOCK);
    do
        response = pay(bench, MAIN_TENANT KEY, PAYMENT);
    while (strstr(response, "key_in_flight"));
    assert_contains(response, "Idempotent-Replayed: true");
    assert_booked(bench, "payments/r1", 1);
}

TEST(a_signed_event_takes_effect_once)
{
    const struct bench *bench = start(NULL);

    assert_contains(deliver(bench, 0, EVENT), "applied");
    assert_contains(deliver(bench, 5, EVENT), "duplicate");
    assert_booked(bench, "events/e1", 1);
    assert_contains(ask(bench, "GET /v1/orders/o1", MAIN_TENANT, ""), "\"status\":\"succeeded\"");
}

TEST(an_altered_or_old_event_is_refused)
{
    const struct bench *bench = start(NULL);

    assert_contains(deliver(bench, 0, EVENT " "), "bad_signature");
    assert_contains(deliver(bench, 600, EVENT), "bad_timestamp");
    assert_booked(bench, "events/e1", 0);
}

TEST(a_token_opens_the_api_for_the_right_client_only)
{
    const struct bench *bench = start(NULL);
    const char *issued = ask(bench, "POST /oauth/token", "", GRANT "&client_secret=demo-secret-e83b16d0");

    assert_contains(issued, "\"expires_in\":300");

    const char *token = strstr(issued, "tok_");
    const char *headers =
        arena_printf(test_arena, "Authorization: Bearer %.*s\r\n" KEY, (int)strcspn(token, "\""), token);

    assert_contains(pay(bench, headers, PAYMENT), "HTTP/1.1 201");
    assert_booked(bench, "payments/r1", 1);
    assert_contains(ask(bench, "POST /oauth/token", "", GRANT "&client_secret=wrong"), "invalid_client");
    assert_contains(ask(bench, "POST /oauth/token", "", "no form"), "invalid_request");
}

TEST(read_only_and_expired_tokens_cannot_write)
{
    const struct bench *bench = start(NULL);

    assert_contains(pay(bench, READER KEY, PAYMENT), "HTTP/1.1 403");
    assert_contains(pay(bench, EXPIRED KEY, PAYMENT), "HTTP/1.1 401");
    assert_contains(ask(bench, "GET /v1/ledger/payments/r1", READER, ""), "{\"count\":0}");
}

TEST(a_body_outside_the_schema_is_refused)
{
    const struct bench *bench = start(NULL);
    const char *const bodies[] = {
        "{\"reference\":\"r1\",\"amount\":{\"value\":5,\"currency\":\"XXX\"}}",
        "{\"reference\":\"r1\",\"amount\":{\"value\":\"5\",\"currency\":\"IDR\"}}",
        "{\"reference\":\"r1\",\"amount\":{\"value\":5,\"currency\":\"IDR\"},\"tip\":1}",
    };

    for (size_t i = 0; i < COUNT_OF(bodies); i++)
        assert_contains(pay(bench, MAIN_TENANT KEY, bodies[i]), "invalid_field");
    assert_booked(bench, "payments/r1", 0);
}

TEST(compensation_undoes_only_a_failed_payout)
{
    assert_contains(pay_out_and_compensate("closed"), "\"status\":\"failed\",\"applied_steps\":0");
    assert_contains(pay_out_and_compensate("savings"), "\"status\":\"completed\",\"applied_steps\":3");
}

TEST(the_loose_schema_fault_changes_the_contract)
{
    assert_contains(start(NULL)->contract, "enum: [running");
    assert_null(strstr(start("loose-schema")->contract, "enum: [running"));
}

TEST(a_callback_must_be_on_loopback)
{
    const struct bench *bench = start(NULL);
    const char *const refused[] = {"null",
                                   "\"\"",
                                   "\"/hook\"",
                                   "\"http://127.0.0.1/\"",
                                   "\"https://127.0.0.1:1/\"",
                                   "\"http://127.0.0.2:1/\""};

    for (size_t i = 0; i < COUNT_OF(refused); i++)
        assert_contains(pay(bench, MAIN_TENANT KEY,
                            arena_printf(test_arena, "{\"callback_url\":%s,%s", refused[i], &PAYMENT[1])),
                        "callback_url must be");
    assert_booked(bench, "payments/r1", 0);
}

TEST(a_replay_is_logged_and_counted)
{
    const struct bench *bench = start(NULL);

    pay(bench, MAIN_TENANT KEY, PAYMENT);
    assert_contains(ask(bench, "GET /metrics", "", ""), "\ndemo_key_replays_total 0\n");
    pay(bench, MAIN_TENANT KEY, PAYMENT);
    assert_contains(ask(bench, "GET /metrics", "", ""), "\ndemo_key_replays_total 1\n");
    assert_contains(ask(bench, "GET /test/log", MAIN_TENANT, ""), "\nkey_replayed one\n");
}

TEST(a_client_fault_is_on_the_command_line_of_the_client)
{
    assert_json(
        value_get(value_get(yaml(start("client-blind")->contract), "client"), "command"),
        "[\"/opt/it's/kontrak\",\"demo\",\"--fault\",\"client-blind\",\"--client\",\"${server_url}\"]");
}

TEST(an_unknown_fault_gets_a_suggestion)
{
    struct event_base *loop = event_base_new();
    const char *const faults[] = {"race", "key-ignord"};
    struct demo *demo;
    struct error err;

    assert_int_equal(demo_start(&demo, loop, faults, COUNT_OF(faults), &err), -1);
    assert_string_equal(err.cause, "unknown fault \"key-ignord\"; did you mean \"key-ignored\"?");
    event_base_free(loop);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_used_key_replays_the_first_response),
        CASE(a_used_key_refuses_another_body),
        CASE(a_key_belongs_to_its_tenant),
        CASE(copies_act_once_unless_the_race_fault_is_on),
        CASE(a_write_outlives_its_caller),
        CASE(a_signed_event_takes_effect_once),
        CASE(an_altered_or_old_event_is_refused),
        CASE(a_callback_must_be_on_loopback),
        CASE(a_replay_is_logged_and_counted),
        CASE(a_client_fault_is_on_the_command_line_of_the_client),
        CASE(an_unknown_fault_gets_a_suggestion),
        CASE(a_token_opens_the_api_for_the_right_client_only),
        CASE(read_only_and_expired_tokens_cannot_write),
        CASE(a_body_outside_the_schema_is_refused),
        CASE(compensation_undoes_only_a_failed_payout),
        CASE(the_loose_schema_fault_changes_the_contract),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
