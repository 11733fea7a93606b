#include "kontrak/data/prometheus.h"

#include <stdlib.h>
#include <string.h>

static const char name_characters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_:.";

/* From the opening brace to after the closing one, or NULL. A value may hold braces and escaped quotes. */
static const char *skip_labels(const char *at, const char *end)
{
    bool is_quoted = false;

    for (; at < end; at++) {
        if (is_quoted && *at == '\\')
            at++;
        else if (*at == '"')
            is_quoted = !is_quoted;
        else if (*at == '}' && !is_quoted)
            return at + 1;
    }
    return NULL;
}

static bool read_sample(struct bytes *name, double *value, const char *at, const char *end)
{
    char *after;

    *name = (struct bytes){at, strspn(at, name_characters)};
    at += name->length;
    const char *labels = at + strspn(at, " \t");

    if (*labels == '{')
        at = skip_labels(labels, end);
    if (!at || (name->length == 0 && *labels != '{'))
        return false;
    *value = strtod(at, &after);
    return after > at && after <= end && (after == end || strchr(" \t\r", *after));
}

/* OpenMetrics names a counter without the _total that its samples have. */
static bool is_sample_of(struct bytes name, const char *counter)
{
    size_t length = strlen(counter);

    return name.length >= length && memcmp(name.data, counter, length) == 0 &&
           (name.length == length ||
            bytes_equal((struct bytes){name.data + length, name.length - length}, bytes_of("_total")));
}

bool prometheus_sum(double *out, struct bytes text, const char *counter)
{
    const char *stop = text.data + text.length;

    *out = 0;
    for (const char *line = text.data, *end; line < stop; line = end + 1) {
        struct bytes name;
        double value;

        end = memchr(line, '\n', (size_t)(stop - line));
        end = end ? end : stop;
        line += strspn(line, " \t\r");
        if (line >= end || *line == '#')
            continue;
        if (!read_sample(&name, &value, line, end))
            return false;
        *out += is_sample_of(name, counter) ? value : 0;
    }
    return true;
}
