/* The formats that are asserted: a pattern for the grammar, then a function for what a pattern says badly. */
#include "parts.h"

#include "kontrak/base/clock.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DATE "\\d{4}-\\d\\d-\\d\\d"
#define HOUR_MINUTE "(?:[01]\\d|2[0-3]):[0-5]\\d"
#define TIME HOUR_MINUTE ":(?:[0-5]\\d|60)(?:\\.\\d++)?(?:[Zz]|[+-]" HOUR_MINUTE ")"
#define DURATION_TIME "T(?:\\d+H(?:\\d+M(?:\\d+S)?)?|\\d+M(?:\\d+S)?|\\d+S)"
#define DURATION_DATE "(?:\\d+Y(?:\\d+M(?:\\d+D)?)?|\\d+M(?:\\d+D)?|\\d+D)"
#define HEX "[0-9A-Fa-f]"
#define OCTET "(?:25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)"
#define IPV4 OCTET "(?:\\." OCTET "){3}"
#define IPV6 "[0-9A-Fa-f:.]++"
#define ATOM "[\\w!#$%&'*+/=?^`{|}~-]++"
#define LABEL "(?!-)[A-Za-z0-9-]{1,63}+(?<!-)"
#define URI_TEXT(more) "(?:[\\w.~!$&'()*+,;=" more "-]++|%" HEX HEX ")*+"
#define AUTHORITY "(?:" URI_TEXT(":") "@)?(?:\\[" IPV6 "\\]|" URI_TEXT("") ")(?::\\d*+)?"

enum { DATE_LENGTH = 10, MINUTES_A_DAY = 24 * 60 };

struct format {
    const char *name, *pattern;
    bool (*admits)(const char *text);
};

static bool day_exists(const char *text)
{
    char midnight[sizeof "2000-01-01T00:00:00Z"];
    double ignored;

    snprintf(midnight, sizeof midnight, "%.10sT00:00:00Z", text);
    return clock_parse_rfc3339(&ignored, midnight);
}

static long minutes_of(const char *text)
{
    return strtol(text, NULL, 10) * 60 + strtol(text + strlen("00:"), NULL, 10);
}

/* A leap second comes only in the last minute of a day in UTC. */
static bool second_exists(const char *text)
{
    const char *zone = strpbrk(text, "+-");
    long offset = zone ? minutes_of(zone + 1) * (*zone == '-' ? -1 : 1) : 0;

    return text[strlen("00:00:")] != '6' || (minutes_of(text) - offset + 1) % MINUTES_A_DAY == 0;
}

static bool moment_exists(const char *text)
{
    return day_exists(text) && second_exists(text + DATE_LENGTH + 1);
}

/* Up to a closing bracket, if there is one. */
static bool is_ipv6(const char *text)
{
    char copy[INET6_ADDRSTRLEN];
    struct in6_addr address;

    return snprintf(copy, sizeof copy, "%.*s", (int)strcspn(text, "]"), text) < (int)sizeof copy &&
           inet_pton(AF_INET6, copy, &address) == 1;
}

static bool has_sound_domain(const char *email)
{
    const char *domain = strrchr(email, '@'), *colon = domain ? strchr(domain, ':') : NULL;

    return !colon || is_ipv6(colon + 1);
}

static bool has_sound_host(const char *uri)
{
    const char *bracket = strchr(uri, '[');

    return !bracket || is_ipv6(bracket + 1);
}

static const struct format formats[] = {
    {"date-time", "^" DATE "[Tt]" TIME "$", moment_exists},
    {"date", "^" DATE "$", day_exists},
    {"time", "^" TIME "$", second_exists},
    {"duration", "^P(?:" DURATION_DATE "(?:" DURATION_TIME ")?|" DURATION_TIME "|\\d+W)$", NULL},
    {"uuid", "^" HEX "{8}(?:-" HEX "{4}){3}-" HEX "{12}$", NULL},
    {"email",
     "^(?:" ATOM "(?:\\." ATOM ")*+|\"(?:[ !#-\\[\\]-~]|\\\\[ -~])*+\")"
     "@(?:" LABEL "(?:\\." LABEL ")*+|\\[(?:" IPV4 "|(?i:IPv6):" IPV6 ")\\])$",
     has_sound_domain},
    {"uri",
     "^[A-Za-z][A-Za-z0-9+.-]*+:(?://" AUTHORITY
     "(?=[/?#]|$)|(?!//))" URI_TEXT(":@/?") "(?:#" URI_TEXT(":@/?") ")?$",
     has_sound_host},
    {"ipv4", "^" IPV4 "$", NULL},
    {"ipv6", "^" IPV6 "$", is_ipv6},
};

const struct format *format_named(const struct value *name)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (value_is_text(name, formats[i].name))
            return &formats[i];
    return NULL;
}

const char *format_pattern(const struct format *format)
{
    return format->pattern;
}

bool format_admits(const struct format *format, const char *text)
{
    return !format->admits || format->admits(text);
}
