/* A client that makes one payment, and tries again when that is safe. */
#include "kontrak/demo/demo.h"

#include "parts.h"

#include "kontrak/base/random.h"

#include <curl/curl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { TIMEOUT_MS = 1000, PATIENT_TIMEOUT_MS = 30000, FLAT_WAIT_MS = 400 };
enum { MAX_RESPONSE = 64 * 1024, MAX_RETRY_AFTER = 10 };

struct client {
    struct arena *arena;
    const char *origin, *secret;
    bool faults[FAULT_COUNT];
    const char *token, *key, *reference;
};

struct reply {
    long status;            /* 0 if none came */
    curl_off_t retry_after; /* in seconds */
    bool has_unreadable_wait;
    const char *request_id; /* or NULL */
    struct buffer body;
};

typedef struct reply request_maker(struct client *client, unsigned attempt);

static size_t keep_body(const char *data, size_t size, size_t count, void *context)
{
    struct buffer *body = context;

    if (body->length + size * count > MAX_RESPONSE)
        return 0;
    buffer_add(body, data, size * count);
    return size * count;
}

/* Cut short where it stops being safe for a header or a terminal. */
static const char *visible_part(struct arena *arena, const char *text)
{
    size_t length = 0;

    while (text[length] > ' ' && text[length] <= '~')
        length++;
    return arena_copy(arena, text, length);
}

/* Takes over `curl`. */
static struct reply post(const struct client *client, CURL *curl, const char *path, const char *body)
{
    struct reply reply = {.body = buffer_new(client->arena)};
    struct curl_header *id, *wait;

    curl_easy_setopt(curl, CURLOPT_URL, arena_printf(client->arena, "%s%s", client->origin, path));
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS,
                     (long)(client->faults[FAULT_CLIENT_PATIENT] ? PATIENT_TIMEOUT_MS : TIMEOUT_MS));
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, keep_body);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, &reply.body);
    if (curl_easy_perform(curl) == CURLE_OK) {
        curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &reply.status);
        curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &reply.retry_after);
        reply.has_unreadable_wait =
            reply.retry_after <= 0 &&
            curl_easy_header(curl, "Retry-After", 0, CURLH_HEADER, -1, &wait) == CURLHE_OK;
        if (curl_easy_header(curl, "X-Request-Id", 0, CURLH_HEADER, -1, &id) == CURLHE_OK)
            reply.request_id = visible_part(client->arena, id->value);
    }
    curl_easy_cleanup(curl);
    return reply;
}

static struct reply ask_for_token(struct client *client, unsigned attempt)
{
    CURL *curl = must_have(curl_easy_init());

    (void)attempt;
    curl_easy_setopt(curl, CURLOPT_USERNAME, "demo-client");
    curl_easy_setopt(curl, CURLOPT_PASSWORD, client->secret);
    return post(client, curl, "/oauth/token", "grant_type=client_credentials");
}

static struct reply ask_for_payment(struct client *client, unsigned attempt)
{
    struct arena *arena = client->arena;
    const char *key = client->faults[FAULT_CLIENT_NEW_KEY] ? random_uuid(arena) : client->key;
    const char *lines[] = {"Content-Type: application/json", arena_printf(arena, "Idempotency-Key: %s", key),
                           arena_printf(arena, "Authorization: Bearer %s", client->token)};
    const char *body =
        arena_printf(arena, "{\"reference\":\"%s-%u\",\"amount\":{\"value\":150000,\"currency\":\"IDR\"}}",
                     client->reference, client->faults[FAULT_CLIENT_NEW_BODY] ? attempt : 1);
    struct curl_slist *headers = NULL;
    CURL *curl = must_have(curl_easy_init());

    for (size_t i = 0; i < COUNT_OF(lines); i++)
        headers = must_have(curl_slist_append(headers, lines[i]));
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);

    struct reply reply = post(client, curl, "/v1/payments", body);

    curl_slist_free_all(headers);
    return reply;
}

static bool is_worth_retrying(const struct client *client, const struct reply *reply)
{
    if (reply->status == 0)
        return !client->faults[FAULT_CLIENT_DROP_FATAL];
    if (reply->retry_after > MAX_RETRY_AFTER)
        return false;
    return reply->status == 429 || reply->status >= 500 ||
           (reply->status >= 400 && client->faults[FAULT_CLIENT_BLIND]);
}

static long backoff_ms(const struct client *client, unsigned attempts)
{
    if (client->faults[FAULT_CLIENT_NO_WAIT])
        return 0;
    if (client->faults[FAULT_CLIENT_FLAT_WAIT])
        return FLAT_WAIT_MS;
    return client->faults[FAULT_CLIENT_NO_JITTER] ? demo_longest_wait_ms(attempts) : demo_wait_ms(attempts);
}

static struct reply persist(struct client *client, request_maker *ask)
{
    unsigned most = client->faults[FAULT_CLIENT_OVERRUN] ? TOO_MANY_ATTEMPTS : MAX_ATTEMPTS;

    for (unsigned attempts = 1;; attempts++) {
        struct reply reply = ask(client, attempts);
        long wait = backoff_ms(client, attempts);

        if (attempts == most || !is_worth_retrying(client, &reply))
            return reply;
        if (reply.retry_after * 1000 > wait && !client->faults[FAULT_CLIENT_EARLY])
            wait = (long)reply.retry_after * 1000;
        if (reply.has_unreadable_wait && client->faults[FAULT_CLIENT_ODD_WAIT])
            wait = 0;
        nanosleep(&(struct timespec){wait / 1000, wait % 1000 * 1000000}, NULL);
    }
}

/* The token endpoint's own reply if that gave no token. */
static struct reply pay_with_new_token(struct client *client)
{
    struct reply reply = persist(client, ask_for_token);
    json_t *grant = reply.status == 200 ? json_loadb(reply.body.data, reply.body.length, 0, NULL) : NULL;
    const char *token = text_at(grant, "access_token");

    client->token = token ? visible_part(client->arena, token) : NULL;
    json_decref(grant);
    if (!client->token)
        return reply;
    if (client->faults[FAULT_CLIENT_LEAKS])
        fprintf(stderr, "debug: token %s\n", client->token);
    return persist(client, ask_for_payment);
}

static int pay(struct client *client)
{
    struct reply reply = pay_with_new_token(client);

    if (client->token && reply.status == 401 && !client->faults[FAULT_CLIENT_OLD_TOKEN])
        reply = pay_with_new_token(client);
    if (client->token && reply.status / 100 == 2) {
        printf("paid %s\n", client->reference);
        return EXIT_SUCCESS;
    }
    if (reply.status == 0)
        fputs("gave up: no response\n", stderr);
    else
        fprintf(stderr, "gave up: status %ld, request id %s\n", reply.status,
                reply.request_id && !client->faults[FAULT_CLIENT_NO_ID] ? reply.request_id : "unknown");
    return client->faults[FAULT_CLIENT_EXITS_0] ? EXIT_SUCCESS : EXIT_FAILURE;
}

int demo_client_run(struct arena *arena, const char *origin, const char *const *faults, size_t fault_count,
                    struct error *err)
{
    struct client client = {.arena = arena,
                            .origin = origin,
                            .secret = getenv("DEMO_CLIENT_SECRET"),
                            .key = random_uuid(arena),
                            .reference = random_uuid(arena)};

    if (!demo_is_loopback(origin))
        return error_set(err, "the demo's client calls only http://127.0.0.1:PORT");
    if (!client.secret)
        return error_set(err, "the demo's client needs its secret in DEMO_CLIENT_SECRET");
    if (demo_faults_turn_on(client.faults, arena, faults, fault_count, err) < 0)
        return -1;
    return pay(&client);
}
