/* Watchers of what any response holds. */
#include "judges.h"

#include "kontrak/data/regex.h"
#include "kontrak/model/response.h"
#include "kontrak/schema/schema.h"

#include <string.h>

/* Most headers are one word or a date, and searching them all took longer than the body. */
static bool may_hold_trace(const struct header *header)
{
    return strpbrk(header->value, " :") && strcasecmp(header->name, "Date") != 0;
}

int watch_stack_trace(struct watcher *watcher, struct exchange *exchange)
{
    const struct message *response = &exchange->response;
    enum regex_result result = regex_search(watcher->pattern, response->body, NULL);
    const char *where = "the body";

    for (size_t i = 0; i < response->header_count && result == REGEX_NO_MATCH; i++) {
        where = response->headers[i].name;
        if (may_hold_trace(&response->headers[i]))
            result = regex_search(watcher->pattern, bytes_of(response->headers[i].value), NULL);
    }
    if (result == REGEX_GAVE_UP)
        return finding_unsure(&watcher->finding, "a response took too much work to search");
    if (result == REGEX_NO_MATCH)
        return 1;
    finding_compare(&watcher->finding, "no stack trace",
                    arena_printf(exchange->arena, "a stack trace in %s", where));
    return finding_fail(&watcher->finding, "a response with status %d shows a stack trace", exchange->status);
}

int watch_fit(struct watcher *watcher, struct exchange *exchange, const struct value *written,
              const char *key)
{
    struct violation violation = {.expected = "a JSON body", .actual = "a body that is not JSON"};
    const struct value *body = exchange_json(exchange);
    enum match match =
        body ? schema_validate_body(&violation, exchange->arena, schema_of(written), body, DIRECTION_RESPONSE)
             : MATCH_NO;

    if (match == MATCH_YES)
        return 1;
    if (match == MATCH_UNKNOWN)
        return finding_unsure(&watcher->finding, "a response took too much work to check against %s", key);
    finding_compare(&watcher->finding, violation.expected, violation.actual);
    return finding_fail(&watcher->finding, "a response to %s with status %d does not fit %s%s%s",
                        role_name(exchange->role), exchange->status, key, body ? ": " : "",
                        body ? violation_describe(exchange->arena, &violation) : "");
}

int watch_response_schema(struct watcher *watcher, struct exchange *exchange)
{
    const struct value *operations = value_get(watcher->contract, "operations"), *own = watcher->section;

    if (!exchange->operation || exchange->role > ROLE_READ ||
        value_get(operations, exchange->operation) != own || response_is_error(exchange, watcher->contract) ||
        response_is_throttled(exchange, watcher->contract))
        return 0;
    bool is_declared =
        exchange->role == ROLE_REQUEST && response_is(exchange, value_get(own, "success"), watcher->contract);
    bool is_in_flight = exchange->role == ROLE_REQUEST &&
                        response_is(exchange, value_at(own, "idempotency.in_flight"), watcher->contract);

    if (is_in_flight || (!is_declared && exchange->status / 100 != 2) || exchange->status == 204)
        return 0;
    return watch_fit(watcher, exchange, value_get(own, "response_schema"), "response_schema");
}

static int look_for_credentials(struct watcher *watcher, struct exchange *exchange, struct bytes text,
                                const char *where)
{
    enum exposure exposure = secrets_exposure(watcher->credentials, text);

    if (exposure == EXPOSURE_POSSIBLE)
        return finding_unsure(&watcher->finding,
                              "%s may repeat a credential, but one so plain could be there by chance", where);
    if (exposure == EXPOSURE_NONE)
        return 0;
    finding_compare(&watcher->finding, "no credential", arena_printf(exchange->arena, "one in %s", where));
    return finding_fail(&watcher->finding, "a response with status %d repeats a credential",
                        exchange->status);
}

int watch_echo(struct watcher *watcher, struct exchange *exchange)
{
    for (size_t i = 0; i < exchange->response.header_count; i++) {
        struct header header = exchange->response.headers[i];

        /* A session cookie is meant to be handed back. */
        if (strcasecmp(header.name, "Set-Cookie") == 0 &&
            (exchange->is_in_session || message_header(exchange->arena, &exchange->request, "Cookie")))
            continue;
        if (look_for_credentials(watcher, exchange, bytes_of(header.value), header.name) < 0)
            return -1;
    }
    return look_for_credentials(watcher, exchange, exchange->response.body, "the body") < 0 ? -1 : 1;
}
