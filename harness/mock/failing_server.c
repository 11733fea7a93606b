#include "failing_server.h"

#include "kontrak/base/clock.h"
#include "kontrak/base/encoding.h"
#include "kontrak/base/random.h"
#include "kontrak/data/form.h"
#include "kontrak/data/json.h"
#include "kontrak/data/jsonpath.h"
#include "kontrak/mock/route.h"
#include "kontrak/mock/server.h"
#include "kontrak/model/response.h"

#include <event2/util.h>
#include <math.h>
#include <string.h>
#include <time.h>

enum { MAX_TOKEN_REQUESTS = 100, TOKEN_SECONDS = 3600, SECRET_LENGTH = 32 };

static const struct value *setting(const struct failing_server *server, const char *keys)
{
    return value_at(server->intent->subject.section, keys);
}

static const struct value *invent_secret(struct failing_server *server)
{
    struct arena *arena = server->intent->arena;
    const struct value *secret = value_string(arena, random_alphanumeric(arena, SECRET_LENGTH));
    size_t most = SECRET_LENGTH * 3 / 4;
    /* A mask that hides only an end, and a hex dump, give it away too. */
    const struct bytes forms[] = {value_bytes(secret),
                                  {secret->text, most},
                                  {secret->text + SECRET_LENGTH - most, most},
                                  bytes_of(hex_encode(arena, value_bytes(secret)))};

    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        secrets_add(server->secrets, forms[i]);
        secrets_add(server->run->secrets, forms[i]);
    }
    return secret;
}

static void respond_with_error(const struct failing_server *server, struct exchange *arrival, int status)
{
    struct arena *arena = arrival->arena;
    const struct value *given = value_get(setting(server, "responses"), arena_printf(arena, "%d", status));
    struct value *body = value_map(arena), *error = value_map(arena);

    value_set(arena, error, "code", value_string(arena, arena_printf(arena, "status_%d", status)));
    value_set(arena, error, "message", value_string(arena, "kontrak refused this request on purpose"));
    value_set(arena, body, "error", error);
    arrival_respond_json(arrival, status, body);
    if (given)
        route_respond(given, arrival, &server->intent->scope);
    arrival->status = status;
    /* A wait that the server asked for would pass for the client's own. */
    message_set_header(arena, &arrival->response, "Retry-After", NULL);
}

static void ask_to_wait(struct exchange *arrival, const struct play *play)
{
    double seconds = play->asked_wait > 0 ? play->asked_wait : 1;
    const char *text = arena_printf(arrival->arena, "%.0f", seconds);
    char date[64];
    struct tm parts;

    if (play->asked_text) {
        text = play->asked_text;
    } else if (play->asks_by_date) {
        evutil_date_rfc1123(date, sizeof date,
                            gmtime_r(&(time_t){(time_t)ceil(clock_unix() + seconds)}, &parts));
        text = date;
    }
    message_set_header(arrival->arena, &arrival->response,
                       play->asks_in_lower_case ? "retry-after" : "Retry-After", text);
}

/* NULL if the response has no place for one. */
static const char *give_request_id(const struct failing_server *server, struct exchange *arrival)
{
    struct arena *arena = arrival->arena;
    const struct value *location = value_get(server->run->contract, "request_id"), *body;
    const char *id = arena_printf(arena, "req_%s", random_alphanumeric(arena, 16));
    const struct jsonpath *path;
    struct error ignored;

    if (value_is(location, VALUE_LIST))
        location = value_item(location, 0);
    if (value_get(location, "regex") || value_get(location, "cookie"))
        return NULL;
    if (!value_is(location, VALUE_STRING)) {
        message_set_header(arena, &arrival->response,
                           location ? value_text(value_get(location, "header")) : "X-Request-Id", id);
        return id;
    }
    if (json_read(&body, arena, arrival->response.body, &ignored) < 0 ||
        jsonpath_parse(&path, arena, value_bytes(location), &ignored) < 0 ||
        !(body = jsonpath_edit(arena, path, body, value_string(arena, id))))
        return NULL;
    arrival->response.body = bytes_of(json_text(arena, body));
    return id;
}

static const char *key_of(const struct failing_server *server, struct exchange *arrival)
{
    struct arena *arena = arrival->arena;
    const struct value *location = setting(server, "key");
    const char *query = strchr(arrival->url, '?');

    if (!location)
        location = value_at(server->run->contract, "idempotency.key");
    if (!location)
        return message_header(arena, &arrival->request, "Idempotency-Key");
    if (value_is_text(location, "false") || value_is_text(location, "none"))
        return NULL;
    const char *parameter = value_text(value_get(location, "query"));

    if (parameter)
        return query ? value_text(value_get(form_read(arena, bytes_of(query + 1)), parameter)) : NULL;
    return value_text(location_read(arena, location, &arrival->request, exchange_fields(arrival)));
}

static bool has_new_token(const struct failing_server *server, const struct exchange *arrival)
{
    FOR_ITEMS (token, server->new_tokens) {
        if (strstr(arrival->url, token->text) || bytes_contain(arrival->request.body, value_bytes(token)))
            return true;
        for (size_t i = 0; i < arrival->request.header_count; i++)
            if (strstr(arrival->request.headers[i].value, token->text))
                return true;
    }
    return false;
}

static struct mock_response next_response(const struct failing_server *server, const struct exchange *arrival)
{
    if (server->has_revoked && !has_new_token(server, arrival))
        return mock_responses_at(&server->play->responses, 0);
    if (server->play->cycles)
        return mock_responses_at(&server->play->responses, server->attempts % server->play->responses.count);
    return mock_responses_at(&server->play->responses, server->attempts);
}

static void keep(struct failing_server *server, struct exchange *arrival, const char *kind, size_t number,
                 bool is_admitted)
{
    run_number(server->run, arrival);
    arrival->url = arena_printf(arrival->arena, "%s%s", server->url, arrival->url);
    arrival->label = arena_printf(arrival->arena, "%s %zu of run %zu", kind, number, server->summary->number);
    history_add(&server->seen,
                (struct move){.exchange = arrival, .ref = server->intent->ref, .is_admitted = is_admitted});
}

static void respond_with_success(struct failing_server *server, struct exchange *arrival)
{
    route_respond(setting(server, "success"), arrival, &server->intent->scope);
    if (!setting(server, "success.status") || !arrival->status)
        arrival->status = 201;
}

static void time_attempt(struct failing_server *server, struct exchange *arrival)
{
    const struct exchange *previous = server->latest_attempt;
    double own_lag = lag_recent();
    double client_lag = lag_of_program(&server->client_lag, server->client->pid);

    if (previous) {
        arrival->delay = fmax(arrival->delay, own_lag + client_lag);
        server->summary->last_wait = 0;
        if (previous->finished > 0)
            server->summary->last_wait = fmax(arrival->started - previous->finished - arrival->delay, 0);
    } else {
        server->first_attempt = arrival;
    }
    server->latest_attempt = arrival;
}

static void stall(struct failing_server *server, struct exchange *arrival)
{
    server->stalled = arrival;
    server->summary->stalled_attempt = server->attempts;
    if (!server->play->stalls_in_body)
        return;
    respond_with_success(server, arrival);
    server->summary->stalled_in_body = arrival->status != 204 && arrival->response.body.length > 0;
}

static struct mock_response on_attempt(struct failing_server *server, struct exchange *arrival)
{
    struct mock_response response = next_response(server, arrival);

    arrival->key = key_of(server, arrival);
    keep(server, arrival, "attempt", ++server->attempts, response.kind == MOCK_OK);
    time_attempt(server, arrival);
    server->summary->request_id = NULL;
    if (response.kind == MOCK_STALL)
        stall(server, arrival);
    if (response.kind == MOCK_DROP || response.kind == MOCK_STALL)
        return response;
    if (response.kind == MOCK_OK) {
        respond_with_success(server, arrival);
        server->summary->has_succeeded = true;
    } else {
        respond_with_error(server, arrival, response.status);
        if (response.status == 429 || server->play->asked_wait > 0 || server->play->asked_text)
            ask_to_wait(arrival, server->play);
    }
    server->has_revoked |= server->play->revokes_token;
    server->summary->request_id = give_request_id(server, arrival);
    return response;
}

static void on_token_request(struct failing_server *server, struct exchange *arrival)
{
    struct arena *arena = arrival->arena;
    bool throttles = server->has_revoked && !server->has_throttled_token;

    arrival->role = ROLE_TOKEN;
    keep(server, arrival, "token request", ++server->token_requests, !throttles);
    if (throttles) {
        server->has_throttled_token = true;
        /* A client that gives up here may name this request instead. */
        server->summary->request_id = NULL;
        respond_with_error(server, arrival, 429);
        ask_to_wait(arrival, server->play);
        return;
    }
    const struct value *token = invent_secret(server);
    struct value *body = value_map(arena);

    server->summary->had_secret = true;
    if (server->has_revoked)
        value_append(server->intent->arena, server->new_tokens, token);
    value_set(arena, body, "access_token", token);
    value_set(arena, body, "token_type", value_string(arena, "Bearer"));
    value_set(arena, body, "expires_in", value_integer(arena, TOKEN_SECONDS));
    arrival_respond_json(arrival, 200, body);
}

static bool matches(const struct failing_server *server, const struct value *route, struct exchange *arrival)
{
    return route_matches(route, arrival, arrival->url, &server->intent->scope);
}

static bool asks_for_token(const struct failing_server *server, struct exchange *arrival)
{
    struct value *route = value_map(arrival->arena);

    if (!setting(server, "token_path"))
        return false;
    value_set(arrival->arena, route, "path", setting(server, "token_path"));
    return matches(server, route, arrival);
}

static const struct value *route_for(const struct failing_server *server, struct exchange *arrival)
{
    FOR_ITEMS (route, setting(server, "routes"))
        if (matches(server, route, arrival))
            return route;
    return NULL;
}

/* A call that is named by its path comes before the routes; any other is what they leave over. */
static bool is_the_call(const struct failing_server *server, struct exchange *arrival, bool has_route)
{
    if (setting(server, "call.path"))
        return matches(server, setting(server, "call"), arrival);
    if (has_route)
        return false;
    if (setting(server, "call.method"))
        return matches(server, setting(server, "call"), arrival);
    return strcmp(arrival->method, "GET") != 0;
}

bool failing_server_has_had_enough(const struct failing_server *server)
{
    return server->attempts > value_size(setting(server, "retry.max_attempts")) ||
           server->token_requests >= MAX_TOKEN_REQUESTS;
}

static struct mock_response receive(struct failing_server *server, struct exchange *arrival)
{
    const struct value *route = route_for(server, arrival);

    if (failing_server_has_had_enough(server))
        return (struct mock_response){.kind = MOCK_DROP};
    task_wake_all(&server->client->exit);
    if (asks_for_token(server, arrival)) {
        on_token_request(server, arrival);
    } else if (is_the_call(server, arrival, route != NULL)) {
        return on_attempt(server, arrival);
    } else if (!route || !route_respond(route, arrival, &server->intent->scope)) {
        if (!server->stray)
            server->stray = arena_printf(server->intent->arena, "%s %s", arrival->method, arrival->url);
        respond_with_error(server, arrival, 404);
    }
    server->summary->had_secret |= secrets_found_in(server->secrets, arrival->response.body);
    give_request_id(server, arrival);
    return (struct mock_response){.kind = MOCK_OK};
}

static bool on_call(struct incoming *call, void *context)
{
    struct failing_server *server = context;
    struct exchange *arrival = incoming_arrival(call);
    struct mock_response response = receive(server, arrival);

    if (response.kind == MOCK_STALL && server->summary->stalled_in_body)
        incoming_stall_in_body(call, arrival->response.body.length / 2, INFINITY);
    else
        mock_response_send(call, response);
    return true;
}

int failing_server_open(struct failing_server *server, struct arena *lifetime, struct error *err)
{
    struct arena *arena = server->intent->arena;
    struct listener_settings settings = {.address = "127.0.0.1:0",
                                         .show = run_show,
                                         .viewer = server->run,
                                         .cert = server->tls.server,
                                         .key = server->tls.server,
                                         .trouble = &server->trouble};
    struct mock_server *mock;
    const struct value *filled;

    server->secrets = secrets_new(arena);
    server->seen.arena = server->client_lag.arena = arena;
    server->new_tokens = value_list(arena);
    if (mock_server_open(&mock, lifetime, &settings, err) < 0)
        return -1;
    mock_server_add_role(mock, on_call, server);
    server->url = arena_strdup(arena, mock_server_url(mock));
    intent_set(server->intent, "server_url", value_string(arena, server->url));
    if (server->tls.authority)
        intent_set(server->intent, "server_ca", value_string(arena, server->tls.authority));
    intent_set(server->intent, "secret", invent_secret(server));
    /* Once the client has called, there is no one to tell of a template that cannot be filled in. */
    if (setting(server, "responses") &&
        template_fill(&filled, arena, setting(server, "responses"), &server->intent->scope, err) < 0)
        return -1;
    return template_fill(&filled, arena, setting(server, "success"), &server->intent->scope, err);
}
