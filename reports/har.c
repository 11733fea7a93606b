/* HAR 1.2: an entry for each HTTP exchange that the result keeps. */
#include "formats.h"

#include "kontrak/base/character.h"
#include "kontrak/base/clock.h"
#include "result.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

enum { UNKNOWN_SIZE = -1, HIGHEST_STATUS = 999 };

/* Some thirty years in milliseconds, or a terabyte: more than any true figure, and still safe to convert. */
static const double largest_figure = 1e12;

static double figure(const json_t *object, const char *key)
{
    return fmin(fmax(field_number(object, key), 0), largest_figure);
}

static json_t *part_of(struct arena *arena, const char *text, size_t length)
{
    struct buffer valid = buffer_new(arena);

    characters_add(&valid, (struct bytes){text, length}, SIZE_MAX);
    return json_string(valid.data);
}

static json_t *string_of(struct arena *arena, const char *text)
{
    return part_of(arena, text, strlen(text));
}

/* They stay as they were written: decoding could turn what redaction passed over into a secret. */
static void add_pairs(struct arena *arena, json_t *pairs, const char *text, const char *separators)
{
    while (*(text += strspn(text, separators))) {
        size_t length = strcspn(text, separators);
        const char *equals = memchr(text, '=', length), *end = text + length;
        const char *name = text + strspn(text, " "), *value = equals ? equals + 1 : end;

        json_array_append_new(pairs, json_pack("{so so}", "name",
                                               part_of(arena, name, (size_t)((equals ? equals : end) - name)),
                                               "value", part_of(arena, value, (size_t)(end - value))));
        text = end;
    }
}

static const char *header_value(const json_t *message, const char *name)
{
    const json_t *header;
    size_t i;

    json_array_foreach (json_object_get(message, "headers"), i, header)
        if (strcasecmp(field_text(header, "name"), name) == 0)
            return field_text(header, "value");
    return "";
}

static json_int_t body_size(const json_t *message)
{
    return figure(message, "size") > 0 ? (json_int_t)figure(message, "size")
                                       : (json_int_t)strlen(field_text(message, "body"));
}

static json_t *body_of(struct arena *arena, const json_t *message)
{
    json_t *body = json_pack("{so so}", "mimeType", string_of(arena, header_value(message, "Content-Type")),
                             "text", string_of(arena, field_text(message, "body")));

    if (json_is_true(json_object_get(message, "truncated")))
        json_object_set_new(body, "comment", json_string("Only the start of this body was kept."));
    return body;
}

/* What a request and a response have in common. */
static void set_message(struct arena *arena, json_t *out, const json_t *message, const char *cookie_header)
{
    json_t *headers = json_array(), *cookies = json_array();
    const json_t *header;
    size_t i;

    json_array_foreach (json_object_get(message, "headers"), i, header) {
        const char *name = field_text(header, "name"), *value = field_text(header, "value");

        json_array_append_new(
            headers, json_pack("{so so}", "name", string_of(arena, name), "value", string_of(arena, value)));
        if (strcasecmp(name, cookie_header) != 0)
            continue;
        /* What follows a cookie that is being set is its attributes. */
        if (strcasecmp(name, "Set-Cookie") == 0)
            value = arena_copy(arena, value, strcspn(value, ";"));
        add_pairs(arena, cookies, value, ";");
    }
    json_object_set_new(out, "httpVersion", json_string("HTTP/1.1"));
    json_object_set_new(out, "cookies", cookies);
    json_object_set_new(out, "headers", headers);
    json_object_set_new(out, "headersSize", json_integer(UNKNOWN_SIZE));
    json_object_set_new(out, "bodySize", json_integer(body_size(message)));
}

static json_t *request_of(struct arena *arena, const json_t *request)
{
    const char *written = field_text(request, "url"),
               *url = arena_copy(arena, written, strcspn(written, "#"));
    const char *query = strchr(url, '?');
    json_t *parameters = json_array();

    add_pairs(arena, parameters, query ? query + 1 : "", "&");

    json_t *out = json_pack("{so so so}", "method", string_of(arena, field_text(request, "method")), "url",
                            string_of(arena, url), "queryString", parameters);

    set_message(arena, out, request, "Cookie");
    if (body_size(request) > 0)
        json_object_set_new(out, "postData", body_of(arena, request));
    return out;
}

static json_t *response_of(struct arena *arena, const json_t *exchange)
{
    const json_t *response = json_object_get(exchange, "response");
    double status = figure(response, "status");
    json_t *content = body_of(arena, response);
    json_t *out = json_pack("{si ss so}", "status", status <= HIGHEST_STATUS ? (int)status : 0, "statusText",
                            "", "redirectURL", string_of(arena, header_value(response, "Location")));

    set_message(arena, out, response, "Set-Cookie");
    json_object_set_new(content, "size", json_integer(body_size(response)));
    json_object_set_new(out, "content", content);
    if (*field_text(exchange, "error"))
        json_object_set_new(out, "_error", string_of(arena, field_text(exchange, "error")));
    return out;
}

/* An object with an array of checks for the id of each exchange that is their evidence. */
static const json_t *checks_by_exchange(struct arena *arena, const json_t *result)
{
    json_t *citing = json_kept(arena, json_object()), *check, *id;
    size_t i, j;

    json_array_foreach (json_object_get(result, "checks"), i, check) {
        json_array_foreach (json_object_get(check, "evidence"), j, id) {
            const char *key = exchange_key(arena, id);

            if (!json_object_get(citing, key))
                json_object_set_new(citing, key, json_array());
            json_array_append(json_object_get(citing, key), check);
        }
    }
    return citing;
}

static const char *comment_on(struct arena *arena, const json_t *exchange, const json_t *citing)
{
    const char *id = exchange_key(arena, json_object_get(exchange, "id")),
               *role = field_text(exchange, "role");
    const char *checks = checks_joined(arena, json_object_get(citing, id), "id");

    return arena_printf(arena, "#%s%s%s%s%s", id, *role ? " " : "", role, *checks ? ", evidence for " : "",
                        checks);
}

/* Such as 2026-01-31T09:30:00.250Z. */
static const char *time_text(struct arena *arena, double run_started, double offset_ms)
{
    double ms = round(run_started * 1000 + offset_ms), seconds = floor(ms / 1000);
    const char *whole = clock_rfc3339(arena, seconds);

    return arena_printf(arena, "%.*s.%03.0fZ", (int)strlen(whole) - 1, whole, ms - seconds * 1000);
}

static double to_microsecond(double ms)
{
    return round(ms * 1000) / 1000;
}

static json_t *entry_of(struct arena *arena, const json_t *exchange, double run_started, const json_t *citing)
{
    double started = figure(exchange, "started_ms"),
           finished = fmax(figure(exchange, "finished_ms"), started);
    double sent = json_is_number(json_object_get(exchange, "sent_ms"))
                      ? fmin(fmax(figure(exchange, "sent_ms"), started), finished)
                      : finished;
    double send = to_microsecond(sent - started), wait = to_microsecond(finished - sent);

    return json_pack(
        "{ss sf so so s{} s{sf sf si} so ss}", "startedDateTime", time_text(arena, run_started, started),
        "time", send + wait, "request", request_of(arena, json_object_get(exchange, "request")), "response",
        response_of(arena, exchange), "cache", "timings", "send", send, "wait", wait, "receive", 0, "comment",
        string_of(arena, comment_on(arena, exchange, citing)), "_resourceType", "fetch");
}

static bool is_http(const json_t *exchange)
{
    const char *url = field_text(json_object_get(exchange, "request"), "url");

    return !exchange_is_command(exchange) && (strncasecmp(url, "http://", strlen("http://")) == 0 ||
                                              strncasecmp(url, "https://", strlen("https://")) == 0);
}

static const char entry_indent[] = "      ";

static int add_indented(const char *chunk, size_t length, void *out)
{
    buffer_add(out, chunk, length);
    if (length == 1 && *chunk == '\n')
        buffer_add_string(out, entry_indent);
    return 0;
}

/* One at a time, since the trees of all the entries would take several times the memory of the result. */
static void add_entries(struct buffer *out, const json_t *result)
{
    const json_t *citing = checks_by_exchange(out->arena, result), *exchange;
    double run_started = 0;
    size_t i, count = 0;

    if (!clock_parse_rfc3339(&run_started, field_text(result, "started")) || run_started < 0)
        run_started = 0;
    json_array_foreach (json_object_get(result, "exchanges"), i, exchange) {
        if (!is_http(exchange))
            continue;
        struct arena *scratch = arena_new();

        buffer_printf(out, "%s\n%s", count++ > 0 ? "," : "", entry_indent);
        json_dump_callback(json_kept(scratch, entry_of(scratch, exchange, run_started, citing)), add_indented,
                           out, REPORT_JSON_STYLE);
        arena_free(scratch);
    }
    buffer_add_string(out, count > 0 ? "\n    " : "");
}

void render_har(struct buffer *out, const json_t *result)
{
    struct arena *arena = out->arena;
    struct buffer frame = buffer_new(arena);
    struct buffer notes = buffer_new(arena);
    const json_t *note;
    size_t i;

    json_array_foreach (json_object_get(result, "notes"), i, note)
        if (json_is_string(note))
            add_clause(&notes, "\n", json_string_value(note));
    render_json(&frame, json_kept(arena, json_pack("{s{ss s{ss so} so s[] s[]}}", "log", "version", "1.2",
                                                   "creator", "name", "kontrak", "version",
                                                   string_of(arena, field_text(result, "version")), "comment",
                                                   string_of(arena, notes.data), "pages", "entries")));

    const char *after_entries = strrchr(frame.data, ']');

    buffer_add(out, frame.data, (size_t)(after_entries - frame.data));
    add_entries(out, result);
    buffer_add_string(out, after_entries);
}
