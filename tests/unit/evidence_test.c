#include "../support/testing.h"

#include "kontrak/base/kept.h"
#include "kontrak/model/evidence.h"

#include <arpa/inet.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define SECRET "it's-5ecret-100%"

enum { PATIENCE_MS = 10000 };

static struct exchange *request_of(const char *method, const char *url, struct bytes body)
{
    struct exchange *exchange = test_exchange(ROLE_REQUEST);

    exchange->method = method;
    exchange->url = url;
    exchange->has_body = body.data != NULL;
    if (body.data)
        exchange->request.body = body;
    return exchange;
}

static json_t *item_of(const struct exchange *exchange)
{
    struct secrets *secrets = secrets_new(test_arena);

    secrets_add(secrets, bytes_of(SECRET));
    return json_kept(test_arena, evidence_of(exchange, secrets, 100, 1));
}

static const char *line_of(const struct exchange *exchange)
{
    const char *line = json_string_value(json_object_get(item_of(exchange), "curl"));

    assert_non_null(line);
    for (const char *at = line; *at; at++)
        assert_true((unsigned char)*at >= ' ' && *at != 0x7f);
    return line;
}

static const char *dump(const json_t *json)
{
    char *text = json_dumps(json, JSON_COMPACT | JSON_REAL_PRECISION(15));

    arena_defer(test_arena, free, text);
    return text;
}

/* With no home and no proxy variables, so that curl goes only where the line says. */
static pid_t start_shell(const char *line, int output)
{
    pid_t child = fork();

    if (child == 0) {
        char *environment[] = {arena_printf(test_arena, "PATH=%s", getenv("PATH")), "HOME=/nonexistent",
                               NULL};

        dup2(output, STDOUT_FILENO);
        dup2(output, STDERR_FILENO);
        execle("/bin/sh", "sh", "-c", line, NULL, environment);
        _exit(127);
    }
    return child;
}

static struct bytes read_to_end(int fd)
{
    struct buffer all = buffer_new(test_arena);
    char chunk[4096];
    ssize_t length;

    while (poll(&(struct pollfd){fd, POLLIN, 0}, 1, PATIENCE_MS) == 1 &&
           (length = read(fd, chunk, sizeof chunk)) > 0)
        buffer_add(&all, chunk, (size_t)length);
    close(fd);
    return buffer_bytes(&all);
}

/* Runs the exchange's line against a socket of our own. `head` is what must come after the Host header. */
static void assert_resent(struct exchange *exchange, const char *head)
{
    static const char response[] = "HTTP/1.1 204 No Content\r\nConnection: close\r\n\r\n";
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), output[2];
    struct buffer expected = buffer_new(test_arena), got = buffer_new(test_arena);
    char byte;

    assert_int_equal(bind(listener, (struct sockaddr *)&address, size), 0);
    assert_int_equal(listen(listener, 1), 0);
    assert_int_equal(getsockname(listener, (struct sockaddr *)&address, &size), 0);
    assert_int_equal(pipe(output), 0);
    buffer_printf(&expected, "%s %s HTTP/1.1\r\nHost: 127.0.0.1:%d\r\n%s\r\n", exchange->method,
                  exchange->url, ntohs(address.sin_port), head);
    buffer_add(&expected, exchange->request.body.data, exchange->request.body.length);
    exchange->url = arena_printf(test_arena, "http://127.0.0.1:%d%s", ntohs(address.sin_port), exchange->url);

    pid_t child = start_shell(line_of(exchange), output[1]);

    assert_int_equal(poll(&(struct pollfd){listener, POLLIN, 0}, 1, PATIENCE_MS), 1);

    int peer = accept(listener, NULL, NULL);

    while (got.length < expected.length && poll(&(struct pollfd){peer, POLLIN, 0}, 1, PATIENCE_MS) == 1 &&
           read(peer, &byte, 1) == 1)
        buffer_add_char(&got, byte);
    assert_int_equal(write(peer, response, sizeof response - 1), sizeof response - 1);
    assert_int_equal(read_to_end(peer).length, 0);
    close(listener);
    close(output[1]);
    read_to_end(output[0]);
    waitpid(child, NULL, 0);
    assert_string_equal(got.data, expected.data);
    assert_true(bytes_equal(buffer_bytes(&got), buffer_bytes(&expected)));
}

TEST(the_line_sends_the_same_path_and_headers)
{
    struct exchange *exchange = request_of("GET", "/a/../b/{c,d}?e[1-2]=$x&f='", (struct bytes){0});

    message_add_header(test_arena, &exchange->request, "Idempotency-Key", "");
    message_add_header(test_arena, &exchange->request, "X-Odd", "it's `a` $(b) \\ \t\xff");
    message_add_header(test_arena, &exchange->request, "accept", "text/csv");
    assert_resent(exchange, "Idempotency-Key:\r\nX-Odd: it's `a` $(b) \\ \t\xff\r\naccept: text/csv\r\n");
    assert_resent(request_of("HEAD", "/", (struct bytes){0}), "");
    assert_resent(request_of("DELETE", "/", (struct bytes){0}), "");
}

TEST(the_line_sends_the_same_body)
{
    char every_byte[256];
    const struct bytes bodies[] = {
        bytes_of(""),
        bytes_of("{\"name\": \"O'Hara é $x \\n\"}"),
        bytes_of("@file"),
        bytes_of("-%s\\n\n\n"),
        bytes_of("\0017 ##[x]"),
        {every_byte, sizeof every_byte},
    };

    for (size_t i = 0; i < sizeof every_byte; i++)
        every_byte[i] = (char)i;
    for (size_t i = 0; i < COUNT_OF(bodies); i++)
        assert_resent(request_of(i % 2 ? "POST" : "GET", "/", bodies[i]),
                      arena_printf(test_arena, "Content-Length: %zu\r\n", bodies[i].length));
}

TEST(a_shell_reads_a_quoted_word_back)
{
    const char *words[] = {"", "plain", "a b", "'", "~", "a=b", "*", "$x`y`\\", "-a\n\"'b\n\n", "\033[m\xff"};

    for (size_t i = 0; i < COUNT_OF(words); i++) {
        struct buffer line = buffer_new(test_arena);
        int output[2];

        buffer_add_string(&line, "printf '<%s>' ");
        shell_quote(&line, bytes_of(words[i]));
        assert_null(strpbrk(line.data, "\n\033"));
        assert_int_equal(pipe(output), 0);

        pid_t child = start_shell(line.data, output[1]);

        close(output[1]);
        assert_string_equal(read_to_end(output[0]).data, arena_printf(test_arena, "<%s>", words[i]));
        waitpid(child, NULL, 0);
    }
}

TEST(every_part_is_redacted)
{
    struct exchange *exchange = request_of("POST", "http://localhost/?k=" SECRET, bytes_of("\n" SECRET));

    exchange->label = exchange->failure = SECRET;
    exchange->response.body = bytes_of(SECRET);
    message_add_header(test_arena, &exchange->request, "Authorization", "Bearer " SECRET);
    message_add_header(test_arena, &exchange->response, SECRET, SECRET);
    message_add_header(test_arena, &exchange->response, "set-cookie", "sid=5ecret=x; Path=/");
    message_add_header(test_arena, &exchange->response, "Set-Cookie", "5ecret");
    assert_null(strstr(dump(item_of(exchange)), "5ecret"));
    assert_contains(dump(item_of(exchange)), "sid=[redacted]; Path=/");
    assert_contains(line_of(exchange), "-H 'Authorization: Bearer [redacted]'");
}

TEST(a_command_is_its_own_line_and_its_quoting_hides_no_secret)
{
    struct buffer words = buffer_new(test_arena);

    buffer_add_string(&words, "probe ");
    shell_quote(&words, bytes_of(SECRET));
    buffer_add_char(&words, ' ');
    shell_quote(&words, bytes_of("\t" SECRET));
    assert_string_equal(line_of(request_of("EXEC", words.data, (struct bytes){0})),
                        "probe '[redacted]' \"$(printf '\\011[redacted]')\"");
}

TEST(a_long_body_is_redacted_before_it_is_cut)
{
    const char *body = arena_printf(test_arena, "%16374s%s%70000s", "", SECRET, "");
    const struct exchange *exchange = request_of("POST", "http://localhost/", bytes_of(body));

    assert_contains(dump(item_of(exchange)), " [redacted]\",\"truncated\":true,\"size\":86390}");
    assert_contains(line_of(exchange), "--data-binary @- <request-body");
}

TEST(an_item_has_the_documented_fields)
{
    struct exchange *exchange = request_of("GET", "http://localhost/", (struct bytes){0});

    exchange->id = 7;
    exchange->started = 100.001;
    exchange->sent = 100.00125;
    exchange->finished = 100.5;
    exchange->status = 200;
    exchange->response.body = bytes_of("ok\xff");
    assert_string_equal(
        dump(item_of(exchange)),
        "{\"id\":7,\"role\":\"request\",\"started_ms\":1.0,\"sent_ms\":1.25,\"finished_ms\":500.0,"
        "\"request\":{\"method\":\"GET\",\"url\":\"http://localhost/\",\"headers\":[],\"body\":\"\"},"
        "\"curl\":\"curl --globoff --path-as-is --url http://localhost/ -H User-Agent: -H Accept:\","
        "\"response\":{\"status\":200,\"headers\":[],\"body\":\"ok\ufffd\"}}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(the_line_sends_the_same_path_and_headers),
        CASE(the_line_sends_the_same_body),
        CASE(a_shell_reads_a_quoted_word_back),
        CASE(every_part_is_redacted),
        CASE(a_command_is_its_own_line_and_its_quoting_hides_no_secret),
        CASE(a_long_body_is_redacted_before_it_is_cut),
        CASE(an_item_has_the_documented_fields),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
