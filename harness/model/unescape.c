#include "unescape.h"

#include <string.h>

enum { SHORTEST_WRAPPED_LINE = 60 };

/* One escape, or one byte that stands for itself. */
struct unit {
    size_t taken, length;
    char bytes[4];
};

/* -1 unless all the digits are there. */
static long number_at(struct bytes text, size_t at, size_t digits, int base)
{
    long number = 0;

    if (at + digits > text.length)
        return -1;
    for (size_t i = at; i < at + digits; i++) {
        int c = (unsigned char)text.data[i], lower = c | 0x20;
        int digit = c >= '0' && c <= '9' ? c - '0' : lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : base;

        if (digit >= base)
            return -1;
        number = number * base + digit;
    }
    return number;
}

static struct unit byte_unit(size_t taken, long byte)
{
    return (struct unit){taken, 1, {(char)byte}};
}

static struct unit character_unit(size_t taken, long code)
{
    static const unsigned char leads[] = {0, 0, 0xc0, 0xe0, 0xf0};
    struct unit unit = {taken, code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4, {0}};

    for (size_t i = unit.length - 1; i > 0; i--, code >>= 6)
        unit.bytes[i] = (char)(0x80 | (code & 0x3f));
    unit.bytes[0] = (char)(leads[unit.length] | code);
    return unit;
}

static long utf16_at(struct bytes text, size_t at)
{
    return at + 1 < text.length && memcmp(text.data + at, "\\u", 2) == 0 ? number_at(text, at + 2, 4, 16)
                                                                         : -1;
}

static struct unit backslash_unit(struct bytes text, size_t at)
{
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    const char *letter = at + 1 < text.length ? memchr(letters, text.data[at + 1], sizeof letters - 1) : NULL;

    if (letter)
        return byte_unit(2, meanings[letter - letters]);

    long code = utf16_at(text, at), low = code >> 10 == 0xd800 >> 10 ? utf16_at(text, at + 6) : -1;

    if (low >= 0xdc00 && low <= 0xdfff)
        return character_unit(12, 0x10000 + ((code & 0x3ff) << 10) + (low & 0x3ff));
    if (code >= 0)
        return character_unit(6, code);
    code = number_at(text, at + 1, 3, 8);
    return code >= 0 && code <= 0xff ? byte_unit(4, code) : byte_unit(1, '\\');
}

static struct unit escape_at(struct bytes text, size_t at)
{
    if (text.data[at] == '\\')
        return backslash_unit(text, at);

    long byte = number_at(text, at + 1, 2, 16);

    return byte >= 0 ? byte_unit(3, byte) : byte_unit(1, '%');
}

size_t unescape(char *out, struct bytes text, char mark)
{
    size_t length = 0;

    for (size_t at = 0; at < text.length;) {
        if (text.data[at] != mark) {
            out[length++] = text.data[at++];
            continue;
        }

        struct unit unit = escape_at(text, at);

        for (size_t i = 0; i < unit.length; i++)
            out[length++] = unit.bytes[i];
        at += unit.taken;
    }
    return length;
}

/* Asked for each offset in turn; `reach` starts at 0. */
static bool is_covered(const struct cover *cover, size_t offset, size_t *reach)
{
    if (cover->ends[offset] > *reach)
        *reach = cover->ends[offset];
    return offset < *reach;
}

void unescape_cover(struct cover *cover, struct bytes text, char mark, const struct cover *decoded)
{
    size_t offset = 0, reach = 0;

    for (size_t at = 0; at < text.length;) {
        struct unit unit = text.data[at] == mark ? escape_at(text, at) : byte_unit(1, text.data[at]);

        for (size_t i = 0; i < unit.length; i++)
            if (is_covered(decoded, offset++, &reach))
                cover_add(cover, at, at + unit.taken);
        at += unit.taken;
    }
}

static int base64_digit(char c)
{
    if (c >= 'a' && c <= 'z')
        return c - 'a' + 26;
    if (c >= 'A' && c <= 'Z')
        return c - 'A';
    if (c >= '0' && c <= '9')
        return c - '0' + 52;
    return c == '+' || c == '-' ? 62 : c == '/' || c == '_' ? 63 : -1;
}

size_t base64_run_end(struct bytes text, size_t at)
{
    for (;;) {
        size_t line = at;

        while (at < text.length && base64_digit(text.data[at]) >= 0)
            at++;

        size_t newline = at < text.length && text.data[at] == '\r' ? at + 1 : at;

        if (at - line < SHORTEST_WRAPPED_LINE || newline == text.length || text.data[newline] != '\n')
            return at;
        at = newline + 1;
    }
}

size_t base64_run_decode(char *out, struct bytes run)
{
    size_t length = 0;
    unsigned bits = 0, bit_count = 0;

    for (size_t i = 0; i < run.length; i++) {
        int digit = base64_digit(run.data[i]);

        if (digit < 0)
            continue;
        bits = bits << 6 | (unsigned)digit;
        bit_count += 6;
        if (bit_count >= 8) {
            bit_count -= 8;
            out[length++] = (char)(bits >> bit_count & 0xff);
        }
    }
    return length;
}

void base64_run_cover(struct cover *cover, struct bytes text, size_t start, size_t end,
                      const struct cover *decoded)
{
    size_t digits = 0, offset = 0, reach = 0, previous = start, padded = end;

    while (padded < text.length && padded < end + 2 && text.data[padded] == '=')
        padded++;
    for (size_t at = start; at < end; at++) {
        if (base64_digit(text.data[at]) < 0)
            continue;
        /* Each digit but the first of four ends a byte that the one before it began. */
        if (digits++ % 4 != 0 && is_covered(decoded, offset++, &reach))
            cover_add(cover, previous, at + 1 == end ? padded : at + 1);
        previous = at;
    }
}
