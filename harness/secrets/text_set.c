#include "text_set.h"

#include <string.h>

enum { FIRST_CAPACITY = 1 << 8, MOST_PIECES = 1 << 20, PREFIX_BITS = 17 };

/* FNV-1a. */
static const uint64_t first_hash = 0xcbf29ce484222325, hash_prime = 0x100000001b3;
static const uint64_t golden_ratio = 0x9e3779b97f4a7c15;

static uint64_t extend(uint64_t hash, char byte)
{
    return (hash ^ (unsigned char)byte) * hash_prime;
}

static uint64_t hash_of(struct bytes piece)
{
    uint64_t hash = first_hash;

    for (size_t i = 0; i < piece.length; i++)
        hash = extend(hash, piece.data[i]);
    return hash;
}

static size_t prefix_of(const char *text)
{
    uint64_t prefix;

    memcpy(&prefix, text, sizeof prefix);
    return (size_t)(((prefix ^ (prefix >> 29)) * golden_ratio) >> (64 - PREFIX_BITS));
}

/* Eight lengths share a bit, which keeps a table that is touched at random small. */
static size_t band_of(size_t length)
{
    return (length - 1) / 8;
}

/* Where the hash is, or would go. Zero marks a free slot. */
static uint64_t *slot_of(const struct text_set *set, uint64_t hash)
{
    size_t at = (size_t)((hash * golden_ratio) >> 32) & (set->capacity - 1);

    while (set->hashes[at] && set->hashes[at] != hash)
        at = (at + 1) & (set->capacity - 1);
    return &set->hashes[at];
}

static bool has_hash(const struct text_set *set, uint64_t hash)
{
    if (set->past && (has_hash(&set->past[0], hash) || has_hash(&set->past[1], hash)))
        return true;
    return set->count > 0 && *slot_of(set, hash) != 0;
}

static void grow(struct text_set *set)
{
    const struct text_set old = *set;

    set->capacity = old.capacity ? 2 * old.capacity : FIRST_CAPACITY;
    set->table = arena_within(set->arena);
    set->hashes = ARENA_ARRAY(set->table, uint64_t, set->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.hashes[i])
            *slot_of(set, old.hashes[i]) = old.hashes[i];
    if (old.table)
        arena_free_within(set->arena, old.table);
}

static void add_piece(struct text_set *set, struct bytes piece)
{
    uint64_t hash = hash_of(piece);

    if (has_hash(set, hash))
        return;
    if (set->count == MOST_PIECES) {
        set->has_overflowed = true;
        return;
    }
    if (2 * set->count >= set->capacity)
        grow(set);
    *slot_of(set, hash) = hash;
    set->count++;
    if (!set->is_searched_for || piece.length < TEXT_SET_SHORTEST)
        return;
    if (!set->lengths)
        set->lengths = ARENA_ARRAY(set->arena, uint8_t, (size_t)1 << PREFIX_BITS);
    set->lengths[prefix_of(piece.data)] |= (uint8_t)(1 << band_of(piece.length));
}

/* The last piece overlaps the one before, so that none is short. */
static struct bytes piece_at(struct bytes text, size_t at)
{
    if (text.length <= TEXT_SET_PIECE)
        return text;
    if (at + TEXT_SET_PIECE > text.length)
        at = text.length - TEXT_SET_PIECE;
    return (struct bytes){text.data + at, TEXT_SET_PIECE};
}

void text_set_add(struct text_set *set, struct bytes text)
{
    for (size_t at = 0; at < text.length; at += TEXT_SET_PIECE)
        add_piece(set, piece_at(text, at));
}

void text_set_age(struct text_set *set)
{
    size_t generation = set->past ? 1 : 0;
    struct text_set *past = set->past ? set->past : ARENA_ARRAY(set->arena, struct text_set, 2);

    if (past[generation].table)
        arena_free_within(set->arena, past[generation].table);
    past[generation] = *set;
    past[generation].past = NULL;
    *set = (struct text_set){set->arena, .past = past};
}

bool text_set_has(const struct text_set *set, struct bytes text)
{
    for (size_t at = 0; at < text.length; at += TEXT_SET_PIECE)
        if (!has_hash(set, hash_of(piece_at(text, at))))
            return false;
    return text.length > 0;
}

void text_set_mask(const struct text_set *set, const struct text_set *except, bool *mask, struct bytes text)
{
    for (size_t at = 0; set->lengths && at + TEXT_SET_SHORTEST <= text.length; at++) {
        unsigned bands = set->lengths[prefix_of(text.data + at)];
        uint64_t hash = first_hash;

        for (size_t length = 1; bands >> band_of(length) && at + length <= text.length; length++) {
            hash = extend(hash, text.data[at + length - 1]);
            if (length < TEXT_SET_SHORTEST || !(bands >> band_of(length) & 1))
                continue;
            if (has_hash(set, hash) && !has_hash(except, hash))
                memset(mask + at, true, length);
        }
    }
}
