#include "kontrak/base/clock.h"

#include "kontrak/base/buffer.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static const struct {
    const char *suffix;
    double seconds;
} units[] = {{"d", 86400}, {"h", 3600}, {"m", 60}, {"s", 1}, {"ms", 0.001}, {"", 1}};

static double read_clock(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

double clock_monotonic(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

double clock_coarse(void)
{
    return read_clock(CLOCK_MONOTONIC_COARSE);
}

double clock_unix(void)
{
    return read_clock(CLOCK_REALTIME);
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

const char *clock_format(struct arena *arena, const char *format, long long unix_time, long offset)
{
    time_t shifted = (time_t)(unix_time + offset);
    struct tm parts;
    char text[256];

    gmtime_r(&shifted, &parts);
    parts.tm_gmtoff = offset;
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral" /* the format is the contract's to give */
    size_t length = strftime(text, sizeof text, with_seconds(arena, format, unix_time), &parts);
#pragma GCC diagnostic pop

    return arena_copy(arena, text, length);
}

const char *clock_rfc3339(struct arena *arena, double unix_time)
{
    return clock_format(arena, "%Y-%m-%dT%H:%M:%SZ", (long long)unix_time, 0);
}

bool clock_parse_offset(long *seconds, const char *text)
{
    struct tm zone = {0};
    const char *rest = strptime(text, "%z", &zone);

    *seconds = zone.tm_gmtoff;
    return rest && !*rest;
}

/* strptime takes 31 February, which timegm moves into March. */
static bool day_exists(const struct tm *parts)
{
    struct tm day = {.tm_year = parts->tm_year, .tm_mon = parts->tm_mon, .tm_mday = parts->tm_mday};

    timegm(&day);
    return day.tm_mon == parts->tm_mon;
}

bool clock_parse_rfc3339(double *unix_time, const char *text)
{
    struct tm parts = {0}, zone = {0};
    char *rest = strptime(text, "%Y-%m-%d", &parts);
    double fraction = 0;

    if (!rest || !*rest || !strchr("Tt ", *rest) || !(rest = strptime(rest + 1, "%H:%M:%S", &parts)))
        return false;
    if (*rest == '.') {
        const char *end = rest + 1 + strspn(rest + 1, "0123456789");

        fraction = strtod(rest, &rest);
        if (rest != end)
            return false;
    }
    if (*rest && strcmp(rest, "z") != 0 && (!(rest = strptime(rest, "%z", &zone)) || *rest))
        return false;
    if (!day_exists(&parts))
        return false;
    *unix_time = (double)(timegm(&parts) - zone.tm_gmtoff) + fraction;
    return true;
}

bool duration_parse(double *seconds, const char *text)
{
    size_t digits = strspn(text, "0123456789.");
    char *end;
    double number = strtod(text, &end);

    if (!isdigit((unsigned char)text[0]) || end != text + digits || number > 1e9)
        return false;
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (strcmp(end, units[i].suffix) == 0) {
            *seconds = number * units[i].seconds;
            return true;
        }
    }
    return false;
}

const char *duration_text(struct arena *arena, double seconds)
{
    if (seconds < 1)
        return arena_printf(arena, "%.0f ms", seconds * 1000);
    if (seconds < 120)
        return arena_printf(arena, "%g s", round(seconds * 100) / 100);
    if (seconds < 7200)
        return arena_printf(arena, "%g min", round(seconds / 6) / 10);
    return arena_printf(arena, "%g h", round(seconds / 360) / 10);
}
