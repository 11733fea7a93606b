#include "../support/testing.h"

#include "kontrak/base/clock.h"
#include "kontrak/io/task.h"
#include "kontrak/mock/responses.h"
#include "kontrak/mock/server.h"

#include <math.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static const double POLL = 0.002, PATIENCE = 60;

static struct scene {
    struct arena *lifetime;
    struct mock_server *server;
    struct listener_trouble trouble;
    struct incoming *held;
    enum hold_end end;
    bool has_returned;
    void (*act)(void);
} scene;

static int call(const char *request)
{
    return send_to_loopback(strrchr(mock_server_url(scene.server), ':') + 1, request);
}

static int get(const char *path)
{
    return call(arena_printf(test_arena, "GET %s HTTP/1.1\r\nHost: x\r\n\r\n", path));
}

#define AWAIT(condition)                                                                                     \
    for (double deadline = clock_monotonic() + PATIENCE; !(condition); task_sleep(POLL))                     \
    assert_true(clock_monotonic() < deadline)

static bool read_to_end(struct buffer *text, int connection)
{
    char piece[512];
    ssize_t length = recv(connection, piece, sizeof piece, MSG_DONTWAIT);

    if (length > 0)
        buffer_add(text, piece, (size_t)length);
    return length == 0;
}

static const char *response_to(int connection)
{
    struct buffer text = buffer_new(test_arena);

    AWAIT(read_to_end(&text, connection));
    close(connection);
    return text.data;
}

static bool is_at(struct incoming *incoming, const char *path)
{
    struct exchange *arrival = incoming_arrival(incoming);

    if (strncmp(arrival->url, path, strlen(path)) != 0)
        return false;
    arrival->status = 200;
    arrival->response.body = bytes_of("whole");
    return true;
}

/* Plays the response that the rest of the path names. */
static bool scripted(struct incoming *incoming, void *unused)
{
    struct mock_responses responses;
    struct error err;

    (void)unused;
    if (!is_at(incoming, "/play/"))
        return false;
    const char *name = incoming_arrival(incoming)->url + strlen("/play/");
    const char *list =
        strcmp(name, "delay") == 0 ? "[{delay: 20ms}]" : arena_printf(test_arena, "[%s]", name);

    assert_int_equal(mock_responses_parse(&responses, test_arena, yaml(list), MOCK_ANY, &err), 0);
    mock_response_send(incoming, mock_responses_at(&responses, 0));
    return true;
}

static bool holding(struct incoming *incoming, void *unused)
{
    (void)unused;
    if (!is_at(incoming, "/hold"))
        return false;
    exchange_hold(incoming_arrival(incoming), test_arena);
    scene.held = incoming;
    if (is_at(incoming, "/hold/body"))
        scene.end = incoming_stall_in_body(incoming, 2, INFINITY);
    else if (is_at(incoming, "/hold/forward"))
        incoming_arrival(incoming)->response.body = bytes_of(response_to(get("/play/418")));
    else
        scene.end = incoming_hold(incoming, INFINITY);
    incoming_respond(incoming);
    scene.has_returned = true;
    return true;
}

static void perform(void *unused)
{
    struct listener_settings settings = {.address = "127.0.0.1:0", .trouble = &scene.trouble};
    struct error err;

    (void)unused;
    assert_int_equal(mock_server_open(&scene.server, scene.lifetime, &settings, &err), 0);
    mock_server_add_role(scene.server, scripted, NULL);
    mock_server_add_role(scene.server, holding, NULL);
    scene.act();
    arena_free(scene.lifetime);
}

#define SERVER_TEST(name)                                                                                    \
    static void name##_act(void);                                                                            \
    TEST(name)                                                                                               \
    {                                                                                                        \
        scene = (struct scene){.lifetime = arena_new(), .act = name##_act};                                  \
        tasks_run(perform, NULL);                                                                            \
    }                                                                                                        \
    static void name##_act(void)

SERVER_TEST(each_scripted_response_is_played)
{
    assert_contains(response_to(get("/play/ok")), "\r\n\r\nwhole");
    assert_contains(response_to(get("/play/503")), "HTTP/1.1 503");
    assert_string_equal(response_to(get("/play/drop")), "");
    assert_string_equal(response_to(get("/play/lost")), "");
    assert_contains(response_to(get("/other")), "HTTP/1.1 404");

    double start = clock_monotonic();

    assert_contains(response_to(get("/play/delay")), "HTTP/1.1 200");
    assert_true(clock_monotonic() - start >= 0.019);
    assert_int_equal(scene.trouble.turned_away + scene.trouble.garbled, 0);
}

SERVER_TEST(a_held_call_lets_others_by_until_it_is_released)
{
    int connection = get("/hold");

    AWAIT(scene.held);
    assert_int_equal(write(connection, "\r\n", 2), 2);
    assert_contains(response_to(get("/play/ok")), "HTTP/1.1 200");
    assert_false(scene.has_returned);
    incoming_release(scene.held);
    assert_contains(response_to(connection), "whole");
    assert_int_equal(scene.end, HOLD_RELEASED);
    assert_null(incoming_arrival(scene.held)->failure);
}

SERVER_TEST(a_hang_up_ends_a_hold_and_is_timed)
{
    int connection = get("/hold");

    AWAIT(scene.held);

    const struct exchange *arrival = incoming_arrival(scene.held);
    double before = clock_monotonic();

    assert_true(arrival->finished == 0);
    close(connection);
    AWAIT(scene.has_returned);
    assert_int_equal(scene.end, HOLD_HUNG_UP);
    assert_true(arrival->started <= before && arrival->finished >= before);
    assert_int_equal(arrival->status, 0);
    assert_contains(arrival->failure, "hung up");
}

SERVER_TEST(a_body_can_stop_part_way)
{
    struct buffer text = buffer_new(test_arena);
    int connection = get("/hold/body");

    AWAIT(read_to_end(&text, connection) || strstr(text.data, "\r\n\r\nwh"));
    assert_contains(text.data, "Content-Length: 5");
    assert_false(scene.has_returned);
    incoming_release(scene.held);
    assert_string_equal(response_to(connection), "");
}

SERVER_TEST(a_caller_can_reset_part_way_through_a_body)
{
    int connection = get("/hold/body");

    AWAIT(scene.held);
    setsockopt(connection, SOL_SOCKET, SO_LINGER, &(struct linger){1, 0}, sizeof(struct linger));
    close(connection);
    AWAIT(scene.has_returned);
    assert_int_equal(scene.end, HOLD_HUNG_UP);
}

SERVER_TEST(a_role_can_send_a_request_first)
{
    assert_contains(response_to(get("/hold/forward")), "\r\n\r\nHTTP/1.1 418");
}

SERVER_TEST(no_held_call_outlives_its_server)
{
    int stalled = get("/play/stall"), connection = get("/hold");

    AWAIT(scene.held);
    arena_free(scene.lifetime);
    scene.lifetime = NULL;
    assert_true(scene.has_returned);
    assert_int_equal(scene.end, HOLD_CUT_SHORT);
    assert_string_equal(response_to(connection), "");
    close(stalled);
}

SERVER_TEST(a_chunk_extension_is_our_trouble_and_not_a_large_request)
{
    response_to(call("POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n2;a=b\r\n{}\r\n0\r\n\r\n"));
    AWAIT(scene.trouble.turned_away == 1);
    assert_null(strstr(scene.trouble.cause, "MiB"));
    assert_int_equal(scene.trouble.garbled, 0);
}

SERVER_TEST(a_request_that_asks_to_continue_is_no_trouble)
{
    struct buffer text = buffer_new(test_arena);
    int connection = call("POST /play/ok HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 2\r\n\r\n");

    AWAIT(read_to_end(&text, connection) || strstr(text.data, "100 Continue"));
    assert_int_equal(write(connection, "{}", 2), 2);
    assert_contains(response_to(connection), "whole");
    arena_free(scene.lifetime);
    scene.lifetime = NULL;
    assert_int_equal(scene.trouble.turned_away + scene.trouble.garbled, 0);
}

SERVER_TEST(roles_share_an_address)
{
    struct listener_settings settings = {.address = "127.0.0.1:0", .trouble = &scene.trouble};
    struct mock_server *other;
    struct error err;

    assert_int_equal(mock_server_open(&other, scene.lifetime, &settings, &err), 0);
    assert_ptr_not_equal(other, scene.server);
    settings.address = mock_server_url(scene.server) + strlen("http://");
    assert_int_equal(mock_server_open(&other, scene.lifetime, &settings, &err), 0);
    assert_ptr_equal(other, scene.server);
    settings.cert = "cert.pem";
    assert_int_equal(mock_server_open(&other, scene.lifetime, &settings, &err), -1);
    assert_contains(err.cause, "same certificate");
}

TEST(the_last_response_repeats)
{
    struct mock_responses responses;
    struct error err;

    assert_int_equal(
        mock_responses_parse(&responses, test_arena, yaml("[503, success]"), MOCK_FOR_CLIENT, &err), 0);
    assert_int_equal(mock_responses_at(&responses, 0).status, 503);
    assert_int_equal(mock_responses_at(&responses, 7).kind, MOCK_OK);
}

static const char *error_of(const char *list, unsigned allowed)
{
    struct mock_responses responses;
    struct error err;

    assert_int_equal(mock_responses_parse(&responses, test_arena, yaml(list), allowed, &err), -1);
    return error_render(test_arena, &err);
}

TEST(a_wrong_response_is_refused_at_its_place)
{
    assert_contains(error_of("[]", MOCK_ANY), "at least one");
    assert_contains(error_of("[ok, 99]", MOCK_ANY),
                    "test.yaml:1:6: a response here is one of: a status from 200");
    assert_contains(error_of("[stal]", MOCK_ANY), "did you mean");
    assert_contains(error_of("[lost]", MOCK_FOR_CLIENT), "drop, stall");
    assert_contains(error_of("[{delay: soon}]", MOCK_ANY), "1:10: a delay must be a duration");
    assert_contains(error_of("[{delay: 1s, then: ok}]", MOCK_ANY), "{delay: DURATION}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(each_scripted_response_is_played),
        CASE(a_held_call_lets_others_by_until_it_is_released),
        CASE(a_hang_up_ends_a_hold_and_is_timed),
        CASE(a_body_can_stop_part_way),
        CASE(a_caller_can_reset_part_way_through_a_body),
        CASE(a_role_can_send_a_request_first),
        CASE(no_held_call_outlives_its_server),
        CASE(a_chunk_extension_is_our_trouble_and_not_a_large_request),
        CASE(a_request_that_asks_to_continue_is_no_trouble),
        CASE(roles_share_an_address),
        CASE(the_last_response_repeats),
        CASE(a_wrong_response_is_refused_at_its_place),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
