#include "kontrak/model/memory_budget.h"

#include "kontrak/data/json.h"

#include <string.h>

enum { BUDGET_BYTES = 256 << 20, BUDGET_FOR_LARGE_BYTES = 192 << 20, SMALL_BYTES = 64 << 10 };
enum { BYTES_PER_VALUE = 128 };

const char memory_budget_is_spent[] = "what the target sent fills the 256 MiB that kontrak holds at once";

static size_t uncounted, outside_arenas;

void memory_budget_open(void)
{
    uncounted = arenas_size();
}

bool memory_budget_allows(size_t size)
{
    return arenas_size() + outside_arenas + size <=
           uncounted + (size <= SMALL_BYTES ? BUDGET_BYTES : BUDGET_FOR_LARGE_BYTES);
}

/* The matches of a JSONPath may lie inside one another, so a copy can be far larger than its response. */
static void weigh(size_t *size, const struct value *value)
{
    if (*size > BUDGET_BYTES)
        return;
    *size += BYTES_PER_VALUE + value_bytes(value).length;
    FOR_ITEMS (item, value)
        weigh(size, item);
    FOR_MEMBERS (member, value) {
        *size += member->key->count;
        weigh(size, member->value);
    }
}

bool memory_budget_allows_copy(const struct value *value)
{
    size_t size = 0;

    weigh(&size, value);
    return memory_budget_allows(size);
}

void memory_budget_take(size_t size)
{
    outside_arenas += size;
}

void memory_budget_give_back(size_t size)
{
    outside_arenas -= size;
}

static bool has_room_for_tree(struct bytes text)
{
    size_t values = 0;

    if (memory_budget_allows(text.length * BYTES_PER_VALUE))
        return true;
    for (size_t i = 0; i < text.length && values < JSON_MAX_VALUES; i++)
        values += text.data[i] == ',' || text.data[i] == '[' || text.data[i] == '{';
    return memory_budget_allows(text.length + values * BYTES_PER_VALUE);
}

const char *memory_budget_read_json(const struct value **out, struct arena *arena, struct bytes text)
{
    struct error err;

    *out = NULL;
    if (text.length == 0 || !strchr("{[\"-0123456789tfn", text.data[strspn(text.data, " \t\r\n")]))
        return NULL;
    if (!has_room_for_tree(text))
        return memory_budget_is_spent;
    if (json_read(out, arena, text, &err) != JSON_OVER_LIMIT)
        return NULL;
    return arena_printf(arena, "its JSON is past what kontrak reads: %s", err.cause);
}
