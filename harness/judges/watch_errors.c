/* Watchers of how the target reports errors. */
#include "judges.h"

#include "kontrak/data/json.h"
#include "kontrak/model/response.h"

#include <string.h>

enum { MAX_CODES = 1000 };

static const struct value *declared(const struct watcher *watcher, const char *key)
{
    return value_get(value_get(watcher->contract, "errors"), key);
}

static bool is_error_with_body(const struct watcher *watcher, struct exchange *exchange)
{
    return response_is_error(exchange, watcher->contract) && strcmp(exchange->method, "HEAD") != 0;
}

static bool is_blank(const struct value *value)
{
    if (value_is(value, VALUE_STRING))
        return strspn(value->text, " \t\r\n") == value->count;
    return !value_is_scalar(value) && value_count(value) == 0;
}

/* RFC 9457 takes a problem with no `type` as one of about:blank. */
static bool has_default(struct exchange *exchange, const struct value *location)
{
    const char *media_type = message_header(exchange->arena, &exchange->response, "Content-Type");

    return value_has_text(location, value_string(exchange->arena, "$.type")) && media_type &&
           strcasestr(media_type, "application/problem+json") && value_is(exchange_json(exchange), VALUE_MAP);
}

int watch_envelope(struct watcher *watcher, struct exchange *exchange)
{
    static const char *const fields[] = {"code", "message", "request_id", "retryable"};

    if (!is_error_with_body(watcher, exchange))
        return 0;
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        const struct value *location = declared(watcher, fields[i]),
                           *found = response_read(exchange, location);

        if (!location || !is_blank(found) || (!found && has_default(exchange, location)))
            continue;
        finding_compare(
            &watcher->finding,
            arena_printf(exchange->arena, "a value at %s", location_describe(exchange->arena, location)),
            found                     ? "an empty one"
            : exchange_json(exchange) ? "nothing"
                                      : "a body that is not JSON");
        return finding_fail(&watcher->finding, "an error with status %d has no %s", exchange->status,
                            fields[i]);
    }
    return declared(watcher, "schema")
               ? watch_fit(watcher, exchange, declared(watcher, "schema"), "errors.schema")
               : 1;
}

/* The first response that was seen under this name, which may be this one. */
static struct exchange *first_under(struct watcher *watcher, const char *name, struct exchange *exchange)
{
    const char *key = watcher_key(exchange->arena, bytes_of(name));
    const json_t *index = json_object_get(watcher->memory, key);

    if (index)
        return watcher->remembered[json_integer_value(index)];
    if (watcher->remembered_count < MAX_CODES) {
        json_object_set_new_nocheck(watcher->memory, key,
                                    json_integer((json_int_t)watcher->remembered_count));
        exchange = exchange_excerpt(exchange);
        exchange_hold(exchange, watcher->finding.arena);
        ARENA_PUSH(watcher->finding.arena, watcher->remembered, watcher->remembered_count, exchange);
    }
    return exchange;
}

static int keep_one_status(struct watcher *watcher, struct exchange *exchange, const char *name,
                           const char *what)
{
    struct exchange *first = first_under(watcher, name, exchange);

    if (first->status == exchange->status)
        return 1;
    watcher->earlier = first;
    finding_compare(&watcher->finding, "one status",
                    arena_printf(exchange->arena, "%d and %d", first->status, exchange->status));
    return finding_fail(&watcher->finding, "%s came with two statuses", what);
}

static bool is_named(const struct exchange *exchange, const char *label)
{
    return exchange->label && strcmp(exchange->label, label) == 0;
}

/* In full, and the same for 42 as for "42". */
static const char *code_text(struct arena *arena, const struct value *code)
{
    return value_is_scalar(code) ? code->text : json_text(arena, code);
}

int watch_mapping(struct watcher *watcher, struct exchange *exchange)
{
    if (!response_is_error(exchange, watcher->contract))
        return 0;
    const struct value *code = response_read(exchange, declared(watcher, "code"));

    if (is_named(exchange, "invalid") && exchange->status < 500 &&
        !response_is_throttled(exchange, watcher->contract) &&
        keep_one_status(watcher, exchange, "invalid", "the refusals of invalid fields") < 0)
        return -1;
    if (!code)
        return has_default(exchange, declared(watcher, "code"));
    /* It says no more than the status does. */
    if (value_is_text(code, "about:blank"))
        return 1;
    return keep_one_status(
        watcher, exchange, arena_printf(exchange->arena, "code %s", code_text(exchange->arena, code)),
        arena_printf(exchange->arena, "the code %s", json_describe(exchange->arena, code)));
}

/* Envelopes that always have the member leave it blank in a success. */
static bool is_code(const struct value *code)
{
    return !is_blank(code) && !value_is_text(code, "0") && !value_is_text(code, "false");
}

/* An operation's first success is that of its plain request. If it has a value where errors have their code,
 * that is a member of the resource, such as its type. */
static bool is_member_of_resource(struct watcher *watcher, struct exchange *exchange,
                                  const struct value *code)
{
    bool should_be_refused = is_named(exchange, "wrong") || is_named(exchange, "invalid");

    if (!exchange->operation)
        return false;
    json_t *values = json_object_get(watcher->memory, exchange->operation);

    if (!values && exchange->role == ROLE_REQUEST && !should_be_refused) {
        values = is_code(code) ? json_object() : json_null();
        json_object_set_new_nocheck(watcher->memory, exchange->operation, values);
    }
    if (!json_is_object(values) || !is_code(code))
        return false;
    const char *name = watcher_key(exchange->arena, bytes_of(code_text(exchange->arena, code)));
    const struct value *sent =
        location_read(exchange->arena, declared(watcher, "code"), NULL, exchange_fields(exchange));

    if (should_be_refused)
        return json_object_get(values, name) || (sent && value_equal(sent, code));
    if (json_object_size(values) < MAX_CODES)
        json_object_set_new_nocheck(values, name, json_null());
    return true;
}

int watch_code_in_success(struct watcher *watcher, struct exchange *exchange)
{
    if (strcmp(exchange->method, "GET") == 0 || strcmp(exchange->method, "HEAD") == 0 ||
        exchange->status >= 400 || response_is_error(exchange, watcher->contract))
        return 0;
    const struct value *code = response_read(exchange, declared(watcher, "code"));

    if (is_member_of_resource(watcher, exchange, code) || !is_code(code))
        return 1;
    finding_compare(&watcher->finding, "no error code", json_describe(exchange->arena, code));
    return finding_fail(&watcher->finding, "a response with status %d carries an error code",
                        exchange->status);
}

static bool is_in_flight(const struct watcher *watcher, struct exchange *exchange)
{
    const struct value *operations = value_get(watcher->contract, "operations");
    const struct value *owner = exchange->operation ? value_get(operations, exchange->operation) : NULL;

    return response_is(exchange, value_at(owner ? owner : watcher->contract, "idempotency.in_flight"),
                       watcher->contract);
}

static bool is_lasting_error(const struct watcher *watcher, struct exchange *exchange)
{
    return status_matches(value_get(watcher->rule, "no"), exchange->status) &&
           !is_in_flight(watcher, exchange) && !response_is_throttled(exchange, watcher->contract);
}

int watch_retryable(struct watcher *watcher, struct exchange *exchange)
{
    bool should_be = status_matches(value_get(watcher->rule, "yes"), exchange->status);

    if (!is_error_with_body(watcher, exchange) || (!should_be && !is_lasting_error(watcher, exchange)))
        return 0;
    const struct value *flag = response_read(exchange, declared(watcher, "retryable"));

    if (value_is_scalar(flag) && strcasecmp(flag->text, should_be ? "true" : "false") == 0)
        return 1;
    finding_compare(&watcher->finding, should_be ? "true" : "false", json_describe(exchange->arena, flag));
    return finding_fail(&watcher->finding, "an error with status %d has the wrong retryable flag",
                        exchange->status);
}
