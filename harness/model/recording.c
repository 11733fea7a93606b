#include "kontrak/model/recording.h"

#include <string.h>

void recording_add(struct recording *recording, struct entry entry)
{
    exchange_hold(entry.exchange, recording->arena);
    entry.ref = arena_strdup(recording->arena, entry.ref ? entry.ref : "");
    ARENA_PUSH(recording->arena, recording->entries, recording->count, entry);
}

void recording_add_all(struct recording *recording, const struct recording *other)
{
    recording->is_cut_short |= other->is_cut_short;
    FOR_ENTRIES (entry, other)
        recording_add(recording, *entry);
}

void recording_truncate(struct recording *recording, size_t count)
{
    while (recording->count > count)
        exchange_let_go(recording->entries[--recording->count].exchange, recording->arena);
}

void recording_doubt(const struct recording *recording, struct finding *finding)
{
    /* A send step reads only what its expectations name, and they tell for themselves. */
    FOR_ENTRIES (entry, recording) {
        if (entry->exchange->unread && entry->exchange->role != ROLE_SEND) {
            finding_unread(finding, entry->exchange);
            return;
        }
    }
}

bool entry_is_named(const struct entry *entry, const char *label)
{
    return entry->exchange->label && strcmp(entry->exchange->label, label) == 0;
}

const struct entry *recording_find(const struct recording *recording, const char *label)
{
    FOR_ENTRIES (entry, recording)
        if (entry_is_named(entry, label))
            return entry;
    return NULL;
}
