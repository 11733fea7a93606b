/* ${time(FORMAT, OFFSET)}: the signed time as text, and back. */
#include "scheme.h"

#include "kontrak/base/clock.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { UNIX_TIME_DIGITS = 10 };

struct bytes time_written(struct arena *arena, const struct piece *piece, struct bytes timestamp)
{
    const char *digits = value_from_bytes(arena, timestamp)->text;

    if (timestamp.length == 0 || timestamp.length > UNIX_TIME_DIGITS + 1 ||
        strspn(digits, "0123456789") < timestamp.length)
        return timestamp;
    return bytes_of(clock_format(arena, piece->text.data, strtoll(digits, NULL, 10), piece->offset));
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
