/* A set of texts that can be looked for all at once, at a cost that does not grow with their number. It keeps
 * only hashes, and of a long text those of its pieces. */
#pragma once

#include "kontrak/base/buffer.h"

#include <stdint.h>

enum { TEXT_SET_SHORTEST = 8, TEXT_SET_PIECE = 64 };

/* Starts zeroed but for its arena and `is_searched_for`. */
struct text_set {
    struct arena *arena;
    struct arena *table; /* holds the hashes, and is replaced as they grow */
    uint64_t *hashes;
    size_t count, capacity;
    uint8_t *lengths;     /* by the hash of a piece's first bytes: roughly what lengths such pieces have */
    bool is_searched_for; /* by text_set_mask(), which alone needs `lengths` */
    bool has_overflowed;
    struct text_set *past; /* the first generation and the last, once it has aged */
};

/* One under TEXT_SET_SHORTEST bytes is not found by text_set_mask(). */
void text_set_add(struct text_set *set, struct bytes text);
/* Begins a generation, and forgets all but the first and the one that has just ended. Only for a set that is
 * asked by text_set_has(), or as an exception. */
void text_set_age(struct text_set *set);
bool text_set_has(const struct text_set *set, struct bytes text);

/* Flags each byte of the text that belongs to a member of the set which is not in `except`. */
void text_set_mask(const struct text_set *set, const struct text_set *except, bool *mask, struct bytes text);
