#include "quota_headers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static double number_of(const char *text)
{
    char *end;

    if (!text)
        return NAN;
    double number = strtod(text, &end);

    return end == text ? NAN : number;
}

/* Cuts the next part off *rest, at a separator that is not in quotes. NULL after the last. */
static char *next_part(char **rest, char separator)
{
    if (!*rest)
        return NULL;
    char *part = *rest + strspn(*rest, " \t"), *at = part;

    for (bool is_quoted = false; *at && (is_quoted || *at != separator); at++)
        if (*at == '"')
            is_quoted = !is_quoted;
    *rest = *at ? at + 1 : NULL;
    *at = '\0';
    return part;
}

static const char *parameter(struct arena *arena, const char *text, char separator, const char *name)
{
    char *rest = arena_strdup(arena, text);
    size_t length = strlen(name);

    for (const char *part; (part = next_part(&rest, separator));)
        if (strncmp(part, name, length) == 0 && part[length] == '=')
            return part + length + 1;
    return NULL;
}

static char *policies(struct arena *arena, const struct message *response)
{
    const char *text = message_header(arena, response, "RateLimit-Policy");

    return text ? arena_strdup(arena, text) : NULL;
}

/* The older drafts do not say which policy a count is of. */
static double largest_policy(struct arena *arena, const struct message *response)
{
    char *rest = policies(arena, response);
    double largest = NAN;

    for (const char *policy; (policy = next_part(&rest, ','));)
        largest = fmax(largest, number_of(policy));
    return largest;
}

static double named_policy(struct arena *arena, const struct message *response, const char *item)
{
    char *rest = policies(arena, response);
    size_t length = strcspn(item, ";") + 1;

    for (const char *policy; (policy = next_part(&rest, ','));) {
        if (strncmp(policy, item, length) != 0)
            continue;
        const char *unit = parameter(arena, policy, ';', "qu");

        if (!unit || strstr(unit, "request\"") || strstr(unit, "\"requests\""))
            return number_of(parameter(arena, policy, ';', "q"));
    }
    return NAN;
}

static void add(struct remainders *found, struct arena *arena, const char *header, const char *text,
                double limit)
{
    if (text)
        ARENA_PUSH(arena, found->items, found->count,
                   ((struct remainder){header, text, number_of(text), limit}));
}

static void read_combined(struct remainders *found, struct arena *arena, const struct message *response)
{
    enum { MAX_POLICIES = 16 };
    const char *text = message_header(arena, response, "RateLimit");

    if (!text)
        return;
    char *rest = arena_strdup(arena, text);
    const char *limit = parameter(arena, text, ',', "limit"), *item;

    add(found, arena, "RateLimit", parameter(arena, text, ',', "remaining"),
        limit ? number_of(limit) : largest_policy(arena, response));
    for (size_t i = 0; i < MAX_POLICIES && (item = next_part(&rest, ',')); i++)
        add(found, arena, "RateLimit", parameter(arena, item, ';', "r"), named_policy(arena, response, item));
}

struct remainders quota_headers_read(struct arena *arena, const struct message *response)
{
    static const char *const prefixes[] = {"RateLimit", "X-RateLimit", "X-Rate-Limit"};
    static const char *const periods[] = {"", "-Second", "-Minute", "-Hour", "-Day"};
    struct remainders found = {0};

    read_combined(&found, arena, response);
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        for (size_t j = 0; j < COUNT_OF(periods); j++) {
            const char *name = arena_printf(arena, "%s-Remaining%s", prefixes[i], periods[j]);
            const char *text = message_header(arena, response, name);

            if (!text)
                continue;
            const char *limit =
                message_header(arena, response, arena_printf(arena, "%s-Limit%s", prefixes[i], periods[j]));

            if (limit || i > 0 || j > 0)
                add(&found, arena, name, text, number_of(limit));
            else
                add(&found, arena, name, text, largest_policy(arena, response));
        }
    }
    return found;
}
