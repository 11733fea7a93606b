#include "result.h"

#include <string.h>

const char *verdict_of(const json_t *check_or_result)
{
    static const char *const verdicts[] = {"pass", "fail", "warn", "skip", "waived"};

    for (size_t i = 0; i < COUNT_OF(verdicts); i++)
        if (field_is(check_or_result, "verdict", verdicts[i]))
            return verdicts[i];
    return "inconclusive";
}

size_t result_count(const json_t *result, const char *verdict)
{
    const json_t *checks = json_object_get(result, "checks");
    size_t count = 0;

    for (size_t i = 0; i < json_array_size(checks); i++)
        count += strcmp(verdict_of(json_array_get(checks, i)), verdict) == 0;
    return count;
}

size_t result_count_waivers(const json_t *result, const char *status)
{
    const json_t *waivers = json_object_get(result, "waivers");
    size_t count = 0;

    for (size_t i = 0; i < json_array_size(waivers); i++)
        count += field_is(json_array_get(waivers, i), "status", status);
    return count;
}

bool result_judged_nothing(const json_t *result)
{
    return result_count(result, "skip") + result_count(result, "inconclusive") ==
           json_array_size(json_object_get(result, "checks"));
}

const char *check_group(struct arena *arena, const json_t *check)
{
    const char *id = field_text(check, "id");

    return arena_copy(arena, id, strcspn(id, "."));
}

const char *check_source(struct arena *arena, const json_t *check)
{
    const json_t *source = json_object_get(check, "source");
    const char *file = field_text(source, "file");
    double line = field_number(source, "line");

    return *file && line > 0 ? arena_printf(arena, "%s:%.0f", file, line) : file;
}

/* An indented body would spend the line on white space. */
static void add_squeezed(struct buffer *out, const char *text)
{
    static const char space[] = " \t\r\n";

    while (*(text += strspn(text, space))) {
        size_t length = strcspn(text, space);

        buffer_add_char(out, ' ');
        buffer_add(out, text, length);
        text += length;
    }
}

const char *exchange_key(struct arena *arena, const json_t *id)
{
    return json_is_number(id) ? arena_printf(arena, "%.0f", json_number_value(id)) : "";
}

bool exchange_is_command(const json_t *exchange)
{
    return field_is(json_object_get(exchange, "request"), "method", "EXEC");
}

const char *exchange_status(struct arena *arena, const json_t *exchange)
{
    if (exchange_is_command(exchange))
        return "exit 0";
    return arena_printf(arena, "%.0f", field_number(json_object_get(exchange, "response"), "status"));
}

const char *exchange_summary(struct arena *arena, const json_t *exchange)
{
    const json_t *request = json_object_get(exchange, "request"),
                 *response = json_object_get(exchange, "response");
    struct buffer out = buffer_new(arena);
    double status = field_number(response, "status");
    const char *error = field_text(exchange, "error");

    if (!exchange)
        return "";
    buffer_printf(&out, "#%.0f", field_number(exchange, "id"));
    add_squeezed(&out, field_text(request, "method"));
    add_squeezed(&out, field_text(request, "url"));
    buffer_add_string(&out, " ->");
    if (status > 0)
        buffer_printf(&out, " %s", exchange_status(arena, exchange));
    else if (!*error && !exchange_is_command(exchange))
        error = "no response";
    add_squeezed(&out, *error ? error : field_text(response, "body"));
    return out.data;
}

json_t *checks_grouped(struct arena *arena, const json_t *checks, group_key *key_of)
{
    json_t *groups = json_kept(arena, json_object());

    for (size_t i = 0; i < json_array_size(checks); i++) {
        json_t *check = json_array_get(checks, i);
        const char *key = key_of(arena, check);

        if (!key)
            continue;
        if (!json_object_get(groups, key))
            json_object_set_new_nocheck(groups, key, json_array());
        json_array_append(json_object_get(groups, key), check);
    }
    return groups;
}

const char *checks_joined(struct arena *arena, const json_t *checks, const char *key)
{
    json_t *seen = json_kept(arena, json_object());
    struct buffer out = buffer_new(arena);

    for (size_t i = 0; i < json_array_size(checks); i++) {
        const char *text = field_text(json_array_get(checks, i), key);

        if (!*text || json_object_get(seen, text))
            continue;
        json_object_set_new_nocheck(seen, text, json_null());
        add_clause(&out, ", ", text);
    }
    return out.data;
}

const char *count_text(struct arena *arena, double count, const char *noun)
{
    return arena_printf(arena, "%.0f %s%s", count, noun, count == 1 ? "" : "s");
}

const char *prefixed(struct arena *arena, const char *prefix, const char *text)
{
    return *text ? arena_printf(arena, "%s%s", prefix, text) : "";
}

void add_clause(struct buffer *out, const char *separator, const char *clause)
{
    if (*clause)
        buffer_printf(out, "%s%s", out->length ? separator : "", clause);
}
