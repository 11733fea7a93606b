#include "kontrak/runtime/log_search.h"

#include "kontrak/client/telemetry.h"
#include "kontrak/client/webhook.h"

#include <ctype.h>
#include <string.h>

int log_poll(struct case_run *run, log_test *test, const void *argument)
{
    struct polling polling = polling_start(&run->context, run->context.run->limits.settle);
    struct bytes log;
    int found;

    do {
        struct arena *arena = arena_new();

        found = log_read(&log, &run->context, arena) < 0 ? -1 : test(run, log, argument);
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
bool log_holds_id(struct bytes text, struct bytes id)
{
    const char *end = text.data + text.length;

    for (const char *at = text.data;
         id.length > 0 && (at = memmem(at, (size_t)(end - at), id.data, id.length)); at++)
        if (id.length >= 16 || ((at == text.data || !isalnum((unsigned char)at[-1])) &&
                                (at + id.length == end || !isalnum((unsigned char)at[id.length]))))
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
