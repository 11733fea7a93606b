#include "kontrak/model/room.h"

#include "kontrak/data/json.h"

#include <string.h>

enum { ROOM_BYTES = 256 << 20, ROOM_FOR_LARGE_BYTES = 192 << 20, SMALL_BYTES = 64 << 10 };
enum { BYTES_PER_VALUE = 128 };

const char room_is_full[] = "what the target sent fills the 256 MiB that kontrak holds at once";

static size_t uncounted, outside_arenas;

void room_open(void)
{
    uncounted = arenas_size();
}

bool room_for(size_t size)
{
    return arenas_size() + outside_arenas + size <=
           uncounted + (size <= SMALL_BYTES ? ROOM_BYTES : ROOM_FOR_LARGE_BYTES);
}

/* The matches of a JSONPath may lie inside one another, so a copy can be far larger than its answer. */
static void weigh(size_t *size, const struct value *value)
{
    if (*size > ROOM_BYTES)
        return;
    *size += BYTES_PER_VALUE + value_bytes(value).length;
    FOR_ITEMS (item, value)
        weigh(size, item);
    FOR_MEMBERS (member, value) {
        *size += member->key->count;
        weigh(size, member->value);
    }
}

bool room_for_copy(const struct value *value)
{
    size_t size = 0;

    weigh(&size, value);
    return room_for(size);
}

void room_take(size_t size)
{
    outside_arenas += size;
}

void room_give_back(size_t size)
{
    outside_arenas -= size;
}

static bool has_room_for_tree(struct bytes text)
{
    size_t values = 0;

    if (room_for(text.length * BYTES_PER_VALUE))
        return true;
    for (size_t i = 0; i < text.length && values < JSON_MAX_VALUES; i++)
        values += text.data[i] == ',' || text.data[i] == '[' || text.data[i] == '{';
    return room_for(text.length + values * BYTES_PER_VALUE);
}

const char *room_read_json(const struct value **out, struct arena *arena, struct bytes text)
{
    struct error err;

    *out = NULL;
    if (text.length == 0 || !strchr("{[\"-0123456789tfn", text.data[strspn(text.data, " \t\r\n")]))
        return NULL;
    if (!has_room_for_tree(text))
        return room_is_full;
    if (json_read(out, arena, text, &err) != JSON_OVER_LIMIT)
        return NULL;
    return arena_printf(arena, "its JSON is past what kontrak reads: %s", err.cause);
}
