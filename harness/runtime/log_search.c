#include "kontrak/runtime/log_search.h"

#include "kontrak/client/telemetry.h"
#include "kontrak/client/webhook.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

/* A logger's colours stand between the words that a pattern joins, and touch the ids. */
static struct bytes without_colours(struct arena *arena, struct bytes log)
{
    if (log.length == 0 || !memchr(log.data, '\033', log.length))
        return log;

    char *plain = arena_alloc(arena, log.length + 1);
    size_t length = 0;

    for (size_t i = 0; i < log.length; i++) {
        size_t end = i + 2;

        if (log.data[i] == '\033' && end < log.length && log.data[i + 1] == '[') {
            while (end + 1 < log.length && (isdigit((unsigned char)log.data[end]) || log.data[end] == ';'))
                end++;
            if (log.data[end] == 'm') {
                i = end;
                continue;
            }
        }
        plain[length++] = log.data[i];
    }
    return (struct bytes){plain, length};
}

int log_poll(struct case_run *run, log_test *test, const void *argument)
{
    struct polling polling = polling_start(&run->context, run->context.run->limits.settle);
    struct bytes log;
    int found;

    do {
        struct arena *arena = arena_new();

        found =
            log_read(&log, &run->context, arena) < 0 ? -1 : test(run, without_colours(arena, log), argument);
        arena_free(arena);
    } while (found == 0 && polling_goes_on(&polling));
    return found == 0 ? polling_ran_in_full(&polling) : found;
}

struct bytes log_next_line(struct bytes *rest)
{
    const char *end = memchr(rest->data, '\n', rest->length);
    struct bytes line = {rest->data, end ? (size_t)(end - rest->data) : rest->length};
    size_t used = line.length + (end ? 1 : 0);

    *rest = (struct bytes){rest->data + used, rest->length - used};
    return line;
}

/* A short id, such as 7, must not be found inside a longer word. */
static bool holds_word(struct bytes text, struct bytes id)
{
    const char *end = text.data + text.length;

    for (const char *at = text.data;
         id.length > 0 && (at = memmem(at, (size_t)(end - at), id.data, id.length)); at++)
        if (id.length >= 16 || ((at == text.data || !isalnum((unsigned char)at[-1])) &&
                                (at + id.length == end || !isalnum((unsigned char)at[id.length]))))
            return true;
    return false;
}

/* The length of the JSON escape for `c` at the start of the text, or 0. */
static size_t escape_length(struct bytes text, char c)
{
    char escape[8];

    snprintf(escape, sizeof escape, "\\u%04x", (unsigned char)c);
    if (text.length >= strlen(escape) && strncasecmp(text.data, escape, strlen(escape)) == 0)
        return strlen(escape);
    return c == '/' && text.length >= 2 && memcmp(text.data, "\\/", 2) == 0 ? 2 : 0;
}

static bool begins_with_escaped(struct bytes text, struct bytes id)
{
    for (size_t i = 0; i < id.length; i++) {
        size_t used = text.length > 0 && text.data[0] == id.data[i] ? 1 : escape_length(text, id.data[i]);

        if (used == 0)
            return false;
        text = (struct bytes){text.data + used, text.length - used};
    }
    return text.length == 0 || !isalnum((unsigned char)text.data[0]);
}

/* JSON loggers escape the signs of base64, each in its own way. */
bool log_holds_id(struct bytes text, struct bytes id)
{
    if (holds_word(text, id))
        return true;
    if (id.length == 0 || !strpbrk(id.data, "/+="))
        return false;
    for (size_t i = 0; i < text.length; i++)
        if ((text.data[i] == id.data[0] || text.data[i] == '\\') &&
            begins_with_escaped((struct bytes){text.data + i, text.length - i}, id))
            return true;
    return false;
}

const struct value *log_ids_of_cause(struct case_run *run, const struct actor *actor)
{
    static const char *const names[] = {"key", "id", "event_id", "resource_id"};
    struct arena *arena = run->context.arena;
    struct value *ids = value_list(arena);

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const struct value *id = scope_get(
            arena, actor->latest_event ? &actor->latest_event->scope : &actor->intent->scope, names[i]);

        if (value_is_scalar(id))
            value_append(arena, ids, id);
    }
    FOR_EVIDENCE (move, &run->history)
        if (move->exchange->role == ROLE_ARRIVAL && value_is_scalar(move->id))
            value_append(arena, ids, move->id);
    return ids;
}
