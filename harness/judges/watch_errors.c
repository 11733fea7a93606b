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

int watch_envelope(struct watcher *watcher, struct exchange *exchange)
{
    static const char *const fields[] = {"code", "message", "request_id", "retryable"};

    if (!is_error_with_body(watcher, exchange))
        return 0;
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        const struct value *location = declared(watcher, fields[i]),
                           *found = response_read(exchange, location);

        if (!location || (found && !value_is_text(found, "")))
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

static int keep_one_status(struct watcher *watcher, struct exchange *exchange, const char *what)
{
    struct exchange *first = first_under(watcher, what, exchange);

    if (first->status == exchange->status)
        return 1;
    watcher->earlier = first;
    finding_compare(&watcher->finding, "one status",
                    arena_printf(exchange->arena, "%d and %d", first->status, exchange->status));
    return finding_fail(&watcher->finding, "%s came with two statuses", what);
}

int watch_mapping(struct watcher *watcher, struct exchange *exchange)
{
    if (!response_is_error(exchange, watcher->contract))
        return 0;
    const struct value *code = response_read(exchange, declared(watcher, "code"));

    if (exchange->label && strcmp(exchange->label, "invalid") == 0 && exchange->status < 500 &&
        !response_is_throttled(exchange, watcher->contract) &&
        keep_one_status(watcher, exchange, "the refusals of invalid fields") < 0)
        return -1;
    if (!code)
        return 0;
    return keep_one_status(
        watcher, exchange,
        arena_printf(exchange->arena, "the code %s", json_describe(exchange->arena, code)));
}

int watch_code_in_success(struct watcher *watcher, struct exchange *exchange)
{
    if (strcmp(exchange->method, "GET") == 0 || strcmp(exchange->method, "HEAD") == 0 ||
        response_is_error(exchange, watcher->contract))
        return 0;
    const struct value *code = response_read(exchange, declared(watcher, "code"));

    /* Envelopes that always have the member leave it blank in a success. */
    if (!code || value_is_text(code, "") || value_is_text(code, "0") || value_is_text(code, "false"))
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

int watch_retryable(struct watcher *watcher, struct exchange *exchange)
{
    bool should_be = status_matches(value_get(watcher->rule, "yes"), exchange->status);

    if (!is_error_with_body(watcher, exchange) ||
        (!should_be &&
         (!status_matches(value_get(watcher->rule, "no"), exchange->status) ||
          is_in_flight(watcher, exchange) || response_is_throttled(exchange, watcher->contract))))
        return 0;
    const struct value *flag = response_read(exchange, declared(watcher, "retryable"));

    if (value_is_scalar(flag) && strcasecmp(flag->text, should_be ? "true" : "false") == 0)
        return 1;
    finding_compare(&watcher->finding, should_be ? "true" : "false", json_describe(exchange->arena, flag));
    return finding_fail(&watcher->finding, "an error with status %d has the wrong retryable flag",
                        exchange->status);
}
