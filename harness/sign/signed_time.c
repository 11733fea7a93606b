/* ${time(FORMAT, OFFSET)}: the signed time as text, and back. */
#include "scheme.h"

#include "kontrak/base/clock.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { UNIX_TIME_DIGITS = 10 };

bool time_offset_parse(long *seconds, const char *text)
{
    struct tm zone = {0};
    const char *rest = strptime(text, "%z", &zone);

    *seconds = zone.tm_gmtoff;
    return rest && !*rest;
}

/* strftime() would work out %s in the machine's own zone. */
static const char *with_seconds(struct arena *arena, const char *format, long long seconds)
{
    struct buffer out = buffer_new(arena);

    for (const char *at = format; *at; at++) {
        if (at[0] != '%' || !at[1])
            buffer_add_char(&out, *at);
        else if (*++at == 's')
            buffer_printf(&out, "%lld", seconds);
        else
            buffer_add(&out, at - 1, 2);
    }
    return out.data;
}

struct bytes time_written(struct arena *arena, const struct piece *piece, struct bytes timestamp)
{
    const char *digits = value_from_bytes(arena, timestamp)->text;
    char text[256];
    struct tm parts;

    if (timestamp.length == 0 || timestamp.length > UNIX_TIME_DIGITS + 1 ||
        strspn(digits, "0123456789") < timestamp.length)
        return timestamp;

    long long seconds = strtoll(digits, NULL, 10);
    time_t shifted = (time_t)(seconds + piece->offset);

    gmtime_r(&shifted, &parts);
    parts.tm_gmtoff = piece->offset;
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral" /* the format is the contract's to give */
    size_t length = strftime(text, sizeof text, with_seconds(arena, piece->text.data, seconds), &parts);
#pragma GCC diagnostic pop

    return (struct bytes){arena_copy(arena, text, length), length};
}

struct bytes time_read(struct arena *arena, const struct piece *piece, struct bytes written)
{
    const char *text = value_from_bytes(arena, written)->text, *format = piece->text.data;
    struct tm parts = {.tm_gmtoff = piece->offset};
    double seconds;

    /* As in '%s000', for milliseconds: strptime() would take all the digits for seconds. */
    if (strncmp(format, "%s", 2) == 0 && written.length == UNIX_TIME_DIGITS + strlen(format + 2))
        return (struct bytes){text, UNIX_TIME_DIGITS};

    const char *rest = strptime(text, format, &parts);
    long offset = parts.tm_gmtoff;

    if (rest && !*rest)
        seconds = (double)(timegm(&parts) - offset);
    else if (!clock_parse_rfc3339(&seconds, text)) /* a sender may use another zone, or add a fraction */
        return written;
    return bytes_of(arena_printf(arena, "%lld", (long long)seconds));
}
