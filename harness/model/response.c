#include "kontrak/model/response.h"

#include "kontrak/data/json.h"
#include "kontrak/data/regex.h"
#include "kontrak/schema/schema.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MAX_MATCHES = 100000 };

static const char too_much_work[] = "the JSONPath took too much work on this body";
static const char too_much_searching[] = "the regular expression took too much work on this text";

/* In `name=value; name=value`, as far as `length`. */
static void find_cookie(struct bytes *out, const char *pairs, size_t length, const char *name)
{
    for (const char *at = pairs; at < pairs + length; at += strcspn(at, ";")) {
        at += strspn(at, "; \t");
        if (at >= pairs + length || strncmp(at, name, strlen(name)) != 0 || at[strlen(name)] != '=')
            continue;
        *out = (struct bytes){at + strlen(name) + 1, strcspn(at + strlen(name) + 1, ";")};
        while (out->length > 0 && isblank((unsigned char)out->data[out->length - 1]))
            out->length--;
    }
}

/* The last that a response sets, or that a request sends. */
static struct bytes cookie_of(const struct message *message, const char *name)
{
    struct bytes found = {0};

    for (size_t i = 0; i < message->header_count; i++) {
        struct header header = message->headers[i];

        if (strcasecmp(header.name, "Set-Cookie") == 0)
            find_cookie(&found, header.value, strcspn(header.value, ";"), name);
        else if (strcasecmp(header.name, "Cookie") == 0)
            find_cookie(&found, header.value, strlen(header.value), name);
    }
    return found;
}

/* The header, cookie or body that a mapping names; with no data if the message has none. */
static struct bytes text_at(struct arena *arena, const struct value *location, const struct message *message)
{
    const char *header = value_text(value_get(location, "header")), *text;

    if (value_get(location, "cookie"))
        return cookie_of(message, value_text(value_get(location, "cookie")));
    if (!header)
        return value_get(location, "regex") ? message->body : (struct bytes){0};
    text = message_header(arena, message, header);
    return text ? bytes_of(text) : (struct bytes){0};
}

static const struct value *untrusted_text(struct arena *arena, struct bytes text)
{
    const struct value *value = value_from_bytes(arena, text);

    value_distrust(value);
    return value;
}

/* The first group of each match, up to `most`. NULL if it gave up. */
static const struct value *search(struct arena *arena, const struct value *pattern, struct bytes text,
                                  size_t most)
{
    struct arena *scratch = arena_new();
    struct value *groups = value_list(arena);
    struct regex_cursor cursor = {0};
    enum regex_result result = REGEX_GAVE_UP;
    const struct regex *regex;
    struct error ignored;
    struct bytes group;

    if (regex_compile(&regex, scratch, value_bytes(pattern), &ignored) == 0)
        while (groups->count < most && (result = regex_next(regex, text, &cursor, &group)) == REGEX_MATCH)
            value_append(arena, groups, untrusted_text(arena, group));
    arena_free(scratch);
    return result == REGEX_GAVE_UP ? NULL : groups;
}

static const struct value *look_in_text(const char **gave_up, struct arena *arena,
                                        const struct value *location, const struct message *message)
{
    struct bytes text = text_at(arena, location, message);

    if (!text.data)
        return NULL;
    if (!value_get(location, "regex"))
        return untrusted_text(arena, text);

    const struct value *groups = search(arena, value_get(location, "regex"), text, 1);

    if (!groups)
        *gave_up = too_much_searching;
    return value_item(groups, 0);
}

/* What is found is a part of the body, so the path need not stay in an arena that may be kept as evidence. */
static const struct value *look_in_tree(const char **gave_up, const struct value *location,
                                        const struct value *body)
{
    struct arena *scratch = arena_new();
    const struct value *found = NULL;
    const struct jsonpath *path;
    struct error ignored;

    if (jsonpath_parse(&path, scratch, value_bytes(location), &ignored) == 0) {
        const struct value *matches = jsonpath_select(scratch, path, body);

        if (!matches)
            *gave_up = too_much_work;
        found = value_item(matches, 0);
    }
    arena_free(scratch);
    return found;
}

static const struct value *look_up(const char **gave_up, struct arena *arena, const struct value *location,
                                   const struct message *message, const struct value *body)
{
    const struct value *found = NULL;

    FOR_ITEMS (each, location)
        if (!found)
            found = look_up(gave_up, arena, each, message, body);
    if (message && value_is(location, VALUE_MAP))
        return look_in_text(gave_up, arena, location, message);
    if (body && value_is(location, VALUE_STRING))
        found = look_in_tree(gave_up, location, body);
    return value_is(found, VALUE_NULL) ? NULL : found;
}

const struct value *location_read(struct arena *arena, const struct value *location,
                                  const struct message *message, const struct value *body)
{
    return look_up(&(const char *){NULL}, arena, location, message, body);
}

static const struct value *read_in(struct exchange *exchange, const struct value *location,
                                   const struct message *message, const struct value *body)
{
    const char *gave_up = NULL;
    const struct value *found = look_up(&gave_up, exchange->arena, location, message, body);

    if (gave_up)
        exchange_note_unread(exchange, gave_up);
    return found;
}

const struct value *response_select(struct exchange *exchange, const struct jsonpath *path)
{
    const struct value *body = exchange_json(exchange);
    const struct value *matches = body ? jsonpath_select(exchange->arena, path, body) : NULL;

    if (body && !matches)
        exchange_note_unread(exchange, too_much_work);
    return matches;
}

const struct value *response_matches(struct arena *arena, struct exchange *exchange,
                                     const struct value *location)
{
    const struct value *groups = search(arena, value_get(location, "regex"),
                                        text_at(arena, location, &exchange->response), MAX_MATCHES + 1);

    if (groups && groups->count <= MAX_MATCHES)
        return groups;
    exchange_note_unread(exchange, too_much_searching);
    return NULL;
}

const struct value *response_read(struct exchange *exchange, const struct value *location)
{
    if (!location)
        return NULL;
    return read_in(exchange, location, &exchange->response,
                   value_is(location, VALUE_MAP) ? NULL : exchange_json(exchange));
}

const struct value *arrival_read(struct exchange *arrival, const struct value *location)
{
    return location ? read_in(arrival, location, &arrival->request, exchange_fields(arrival)) : NULL;
}

static const char *alternatives(struct arena *arena, const struct value *list,
                                const char *(*describe)(struct arena *, const struct value *))
{
    struct buffer text = buffer_new(arena);

    FOR_ITEMS (item, list)
        buffer_printf(&text, "%s%s", text.length ? " or " : "", describe(arena, item));
    return text.data;
}

const char *location_describe(struct arena *arena, const struct value *location)
{
    if (value_is(location, VALUE_LIST))
        return alternatives(arena, location, location_describe);
    const char *pattern = value_text(value_get(location, "regex"));

    FOR_MEMBERS (member, location) {
        if (value_is_text(member->key, "regex"))
            continue;

        const char *place = arena_printf(arena, "the %s %s", member->key->text, value_text(member->value));

        return pattern ? arena_printf(arena, "the regex %s in %s", pattern, place) : place;
    }
    if (pattern)
        return arena_printf(arena, "the regex %s", pattern);
    return location ? value_text(location) : "nowhere";
}

bool status_matches(const struct value *statuses, int status)
{
    const char *text = value_text(statuses);

    FOR_ITEMS (each, statuses)
        if (status_matches(each, status))
            return true;
    if (!text || strlen(text) != 3)
        return false;
    return strcasecmp(text + 1, "xx") == 0 ? text[0] - '0' == status / 100 : strtol(text, NULL, 10) == status;
}

const char *statuses_describe(struct arena *arena, const struct value *statuses)
{
    return value_is_scalar(statuses) ? statuses->text : alternatives(arena, statuses, statuses_describe);
}

static enum match test(struct mismatch *out, struct arena *arena, const struct value *matcher,
                       const struct value *subject, enum subject_kind kind)
{
    enum match match = matcher_test(&out->expected, arena, matcher, subject, kind);

    if (match != MATCH_YES)
        out->actual = json_describe(arena, subject);
    return match;
}

static enum match lacks_json(struct mismatch *out, const struct exchange *exchange)
{
    if (!exchange->unread)
        return MATCH_NO;
    out->expected = exchange->unread;
    return MATCH_UNKNOWN;
}

static enum match json_meets(struct mismatch *out, struct exchange *exchange, const struct member *rule)
{
    const struct value *found;
    const struct jsonpath *path;
    struct error err;

    *out = (struct mismatch){rule->key->text, "a JSON body", "a body that is not JSON"};
    if (jsonpath_parse(&path, exchange->arena, value_bytes(rule->key), &err) < 0) {
        out->expected = arena_strdup(exchange->arena, err.cause);
        return MATCH_UNKNOWN;
    }
    if (!(found = response_select(exchange, path)))
        return lacks_json(out, exchange);
    if (jsonpath_is_singular(path))
        return test(out, exchange->arena, rule->value, value_item(found, 0), SUBJECT_JSON);
    return test(out, exchange->arena, rule->value, found, SUBJECT_MATCHES);
}

static enum match body_fits(struct mismatch *out, struct exchange *exchange, const struct schema *schema)
{
    const struct value *body = exchange_json(exchange);
    struct violation violation;

    *out = (struct mismatch){"the body", "a JSON body", "a body that is not JSON"};
    if (!schema) {
        out->expected = "a schema must be known when the contract is loaded";
        return MATCH_UNKNOWN;
    }
    if (!body)
        return lacks_json(out, exchange);

    enum match match = schema_validate_body(&violation, exchange->arena, schema, body, DIRECTION_RESPONSE);

    if (match != MATCH_YES)
        *out = (struct mismatch){violation.where,
                                 arena_printf(exchange->arena, "%s (\"%s\" at %s)", violation.expected,
                                              violation.keyword, violation.source),
                                 violation.actual};
    return match;
}

enum match response_meets(struct mismatch *out, struct exchange *exchange, const struct value *expect)
{
    struct arena *arena = exchange->arena;
    const struct value *statuses = value_get(expect, "status"), *body = value_get(expect, "body");
    const struct value *headers = value_get(expect, "headers"), *json = value_get(expect, "json");
    const struct value *schema = value_get(expect, "schema");
    enum match match = MATCH_YES;

    if (statuses && !status_matches(statuses, exchange->status)) {
        *out = (struct mismatch){"the status", statuses_describe(arena, statuses),
                                 arena_printf(arena, "%d", exchange->status)};
        return MATCH_NO;
    }
    FOR_MEMBERS (rule, headers) {
        const char *text = message_header(arena, &exchange->response, rule->key->text);

        match = test(out, arena, rule->value, text ? value_string(arena, text) : NULL, SUBJECT_TEXT);
        if (match != MATCH_YES) {
            out->what = arena_printf(arena, "the header %s", rule->key->text);
            return match;
        }
    }
    FOR_MEMBERS (rule, json)
        if ((match = json_meets(out, exchange, rule)) != MATCH_YES)
            return match;
    if (schema && (match = body_fits(out, exchange, schema_of(schema))) != MATCH_YES)
        return match;
    out->what = "the body";
    struct value text = {
        .type = VALUE_STRING, .count = exchange->response.body.length, .text = exchange->response.body.data};

    return body ? test(out, arena, body, &text, SUBJECT_TEXT) : match;
}

bool response_is(struct exchange *exchange, const struct value *outcome, const struct value *contract)
{
    const struct value *codes = value_get(outcome, "code");
    struct mismatch mismatch;

    if (!outcome || exchange->status == 0)
        return false;
    FOR_ITEMS (each, outcome)
        if (response_is(exchange, each, contract))
            return true;
    if (outcome->type != VALUE_MAP)
        return status_matches(outcome, exchange->status);
    enum match match = response_meets(&mismatch, exchange, outcome);

    if (match == MATCH_UNKNOWN)
        exchange_note_unread(exchange, mismatch.expected);
    return match == MATCH_YES &&
           (!codes || value_has_text(codes, response_read(exchange, value_at(contract, "errors.code"))));
}

bool response_is_error(struct exchange *exchange, const struct value *contract)
{
    return response_is(exchange, value_at(contract, "errors.when"), contract);
}

bool response_is_throttled(struct exchange *exchange, const struct value *contract)
{
    return exchange->status == 429 ||
           response_is(exchange, value_at(contract, "rate_limit.limited"), contract);
}

const char *outcome_describe(struct arena *arena, const struct value *outcome)
{
    struct buffer text = buffer_new(arena);

    if (value_is(outcome, VALUE_LIST))
        return alternatives(arena, outcome, outcome_describe);
    if (value_is_scalar(outcome))
        return outcome->text;
    FOR_MEMBERS (member, outcome) {
        buffer_add_string(&text, text.length ? ", " : "");
        if (!value_is_text(member->key, "status"))
            buffer_printf(&text, "%s ", member->key->text);
        buffer_add_string(&text, member->value->type == VALUE_MAP ? json_text(arena, member->value)
                                                                  : statuses_describe(arena, member->value));
    }
    return text.data;
}

const char *response_describe(struct arena *arena, struct exchange *exchange, const struct value *contract)
{
    if (exchange->status == 0)
        return arena_printf(arena, "no response: %s", exchange->failure);
    const char *code = value_text(response_read(exchange, value_at(contract, "errors.code")));

    return code ? arena_printf(arena, "%d, code %s", exchange->status, code)
                : arena_printf(arena, "%d", exchange->status);
}

/* The three forms of RFC 9110, section 5.6.7. */
static bool parse_http_date(double *unix_time, const char *text)
{
    static const char *const formats[] = {"%a, %d %b %Y %T GMT", "%A, %d-%b-%y %T GMT", "%a %b %e %T %Y"};

    for (size_t i = 0; text && i < COUNT_OF(formats); i++) {
        struct tm parts = {0};
        const char *end = strptime(text, formats[i], &parts);

        if (end && !*end) {
            *unix_time = (double)timegm(&parts);
            return true;
        }
    }
    return false;
}

const char *link_to_next_page(struct arena *arena, const char *header)
{
    static const char pattern[] =
        "(?i)<\\K[^>]*(?=>[^<]*;\\s*rel\\s*=\\s*(?:next\\b|\"(?:[^\"]* )?next[ \"]))";
    const struct regex *regex;
    struct error ignored;
    struct bytes url;

    if (regex_compile(&regex, arena, bytes_of(pattern), &ignored) < 0 ||
        regex_search(regex, bytes_of(header), &url) != REGEX_MATCH)
        return NULL;
    return arena_copy(arena, url.data, url.length);
}

bool response_date(double *unix_time, struct exchange *exchange)
{
    return parse_http_date(unix_time, message_header(exchange->arena, &exchange->response, "Date"));
}

bool response_retry_after(double *seconds, struct exchange *exchange)
{
    const char *text = message_header(exchange->arena, &exchange->response, "Retry-After");
    double then, now = exchange->finished_unix;

    if (text && *text && !text[strspn(text, "0123456789")]) {
        *seconds = strtod(text, NULL);
        return true;
    }
    if (!parse_http_date(&then, text))
        return false;
    /* The server's clock decides, since ours may differ. */
    response_date(&now, exchange);
    *seconds = fmax(then - now, 0);
    return true;
}
