/* jansson does the parsing, but it rounds a number and refuses a large one. So it is given a copy of the text
 * in which each number is replaced by its offset, and the digits are then taken from the original. */
#include "kontrak/data/json.h"
#include "kontrak/data/number.h"

#include <jansson.h>
#include <stdio.h>

static struct place place_at(struct bytes text, size_t offset)
{
    struct place place = {.line = 1, .column = 1};

    for (size_t i = 0; i < offset && i < text.length; i++) {
        if (text.data[i] == '\n')
            place = (struct place){.line = place.line + 1, .column = 1};
        else if (((unsigned char)text.data[i] & 0xc0) != 0x80)
            place.column++;
    }
    return place;
}

static size_t string_end(struct bytes text, size_t at)
{
    for (at++; at < text.length && text.data[at] != '"'; at++)
        at += text.data[at] == '\\';
    return at;
}

static int over_limit(struct error *err, struct place place, const char *beyond, int limit, const char *unit)
{
    error_format(err, place, "%s %d %s", beyond, limit, unit);
    return JSON_OVER_LIMIT;
}

static int number_offsets(struct buffer *out, struct bytes text, struct error *err)
{
    size_t copied = 0, values = 0;
    long depth = 0;

    for (size_t at = 0; at < text.length; at++) {
        char c = text.data[at], offset[32];
        size_t span;

        if (c == '"') {
            at = string_end(text, at);
        } else if (c == '\0') {
            /* jansson would pass over one that follows a word. */
            return error_at(err, place_at(text, at), "a NUL byte is not JSON");
        } else if (c == ']' || c == '}') {
            depth--;
        } else if (c == '[' || c == '{' || c == ',') {
            if (c != ',' && ++depth > VALUE_MAX_DEPTH)
                return over_limit(err, place_at(text, at), "nested deeper than", VALUE_MAX_DEPTH, "levels");
            if (++values > JSON_MAX_VALUES)
                return over_limit(err, place_at(text, at), "more than", JSON_MAX_VALUES, "values");
        } else if ((c == '-' || (c >= '0' && c <= '9')) &&
                   (span = number_span((struct bytes){text.data + at, text.length - at})) > 0) {
            buffer_add(out, text.data + copied, at - copied);
            buffer_add(out, offset, (size_t)snprintf(offset, sizeof offset, " %zu ", at));
            copied = at + span;
            at = copied - 1;
        }
    }
    buffer_add(out, text.data + copied, text.length - copied);
    return 0;
}

static const struct value *convert_number(struct arena *arena, struct bytes text, size_t offset)
{
    struct bytes digits = {text.data + offset, text.length - offset};

    digits.length = number_span(digits);
    struct value *number = value_from_bytes(arena, digits);

    number->type = VALUE_NUMBER;
    return number;
}

static const struct value *convert(struct arena *arena, json_t *json, struct bytes text)
{
    struct value *value;

    switch (json_typeof(json)) {
    case JSON_OBJECT:
        value = value_map(arena);
        for (void *at = json_object_iter(json); at; at = json_object_iter_next(json, at)) {
            struct bytes key = {json_object_iter_key(at), json_object_iter_key_len(at)};

            value_add(arena, value, value_from_bytes(arena, key),
                      convert(arena, json_object_iter_value(at), text));
        }
        return value;
    case JSON_ARRAY:
        value = value_list(arena);
        for (size_t i = 0; i < json_array_size(json); i++)
            value_append(arena, value, convert(arena, json_array_get(json, i), text));
        return value;
    case JSON_STRING:
        return value_from_bytes(arena, (struct bytes){json_string_value(json), json_string_length(json)});
    case JSON_INTEGER:
        return convert_number(arena, text, (size_t)json_integer_value(json));
    case JSON_TRUE:
        return &value_true;
    case JSON_FALSE:
        return &value_false;
    default:
        return &value_null;
    }
}

int json_read(const struct value **out, struct arena *arena, struct bytes text, struct error *err)
{
    const size_t flags = JSON_DECODE_ANY | JSON_ALLOW_NUL;
    struct arena *scratch = arena_new();
    struct buffer copy = buffer_new(scratch);
    json_error_t problem;
    int rc = number_offsets(&copy, text, err);
    json_t *json = rc == 0 ? json_loadb(copy.data, copy.length, flags, &problem) : NULL;

    if (json) {
        *out = convert(arena, json, text);
    } else if (rc == 0) {
        /* Once more on the original, for the true column. */
        json =
            json_loadb(text.length ? text.data : "", text.length, flags | JSON_DECODE_INT_AS_REAL, &problem);
        struct place place = {NULL, problem.line > 0 ? (unsigned)problem.line : 1,
                              problem.column > 0 ? (unsigned)problem.column : 1};

        rc = error_at(err, place, "%s", problem.text);
    }
    json_decref(json);
    arena_free(scratch);
    return rc;
}
