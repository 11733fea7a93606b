#include "unescape.h"

#include "kontrak/base/encoding.h"

#include <ctype.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SHORTEST_WRAPPED_LINE = 60 };

/* One escape, or one byte that stands for itself. */
struct unit {
    size_t taken, length;
    char bytes[4];
};

/* A mark and then a byte in digits, as in %2f and \057. */
static bool read_number(struct unit *out, struct bytes rest, size_t count, int base)
{
    char digits[4] = "", *end;

    if (rest.length <= count || !isxdigit((unsigned char)rest.data[1]))
        return false;
    memcpy(digits, rest.data + 1, count);
    *out = (struct unit){count + 1, 1, {(char)strtol(digits, &end, base)}};
    return end == digits + count;
}

/* Whether the first `taken` bytes are one character of a JSON string. */
static bool read_json(struct unit *out, struct bytes rest, size_t taken)
{
    char quoted[sizeof "\"\\ud83d\\ude00\""];

    if (rest.length < taken)
        return false;
    snprintf(quoted, sizeof quoted, "\"%.*s\"", (int)taken, rest.data);

    json_t *string = json_loads(quoted, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
    size_t length = json_string_length(string);
    bool is_one = length > 0 && length <= sizeof out->bytes;

    if (is_one) {
        *out = (struct unit){.taken = taken, .length = length};
        memcpy(out->bytes, json_string_value(string), length);
    }
    json_decref(string);
    return is_one;
}

static bool read_escape(struct unit *out, struct bytes rest)
{
    if (rest.data[0] == '%')
        return read_number(out, rest, 2, 16);
    if (rest.length > 1 && rest.data[1] == 'u')
        return read_json(out, rest, strlen("\\u00e9")) || read_json(out, rest, strlen("\\ud83d\\ude00"));
    return read_number(out, rest, 3, 8) || read_json(out, rest, strlen("\\n"));
}

static struct unit unit_at(struct bytes text, size_t at, char mark)
{
    struct unit escape;

    if (text.data[at] == mark && read_escape(&escape, (struct bytes){text.data + at, text.length - at}))
        return escape;
    return (struct unit){1, 1, {text.data[at]}};
}

struct bytes unescape(struct arena *arena, struct bytes text, char mark)
{
    char *decoded = arena_alloc(arena, text.length);
    size_t length = 0;

    for (size_t at = 0; at < text.length;) {
        struct unit unit = unit_at(text, at, mark);

        memcpy(decoded + length, unit.bytes, unit.length);
        length += unit.length;
        at += unit.taken;
    }
    return (struct bytes){decoded, length};
}

void unescape_mask(bool *mask, struct bytes text, char mark, const bool *decoded)
{
    for (size_t at = 0; at < text.length;) {
        struct unit unit = unit_at(text, at, mark);

        if (memchr(decoded, true, unit.length))
            memset(mask + at, true, unit.taken);
        decoded += unit.length;
        at += unit.taken;
    }
}

static bool is_base64_digit(char c)
{
    return isalnum((unsigned char)c) || c == '+' || c == '-' || c == '/' || c == '_';
}

size_t base64_run_length(struct bytes text)
{
    for (size_t at = 0;;) {
        size_t line = at;

        while (at < text.length && is_base64_digit(text.data[at]))
            at++;

        size_t newline = at < text.length && text.data[at] == '\r' ? at + 1 : at;

        if (at - line < SHORTEST_WRAPPED_LINE || newline == text.length || text.data[newline] != '\n')
            return at;
        at = newline + 1;
    }
}

struct bytes base64_run_decode(struct arena *arena, struct bytes run)
{
    char *digits = arena_alloc(arena, run.length + 1);
    struct bytes decoded;
    size_t count = 0;

    for (size_t i = 0; i < run.length; i++)
        if (is_base64_digit(run.data[i]))
            digits[count++] = run.data[i];
    /* A lone last digit holds no whole byte. */
    digits[count - (count % 4 == 1)] = '\0';
    return base64_decode(&decoded, arena, digits) ? decoded : bytes_of("");
}

void base64_run_mask(bool *mask, struct bytes text, size_t run_length, const bool *decoded)
{
    size_t digits = 0, previous = 0;

    for (size_t at = 0; at < run_length; at++) {
        if (!is_base64_digit(text.data[at]))
            continue;
        /* Each digit but the first of four ends a byte that the one before it began. */
        if (digits++ % 4 != 0 && *decoded++)
            memset(mask + previous, true, at + 1 - previous);
        previous = at;
    }
    for (size_t at = run_length; at < text.length && at < run_length + 2 && text.data[at] == '='; at++)
        mask[at] |= mask[at - 1];
}
