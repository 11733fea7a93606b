#include "kontrak/base/arena.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* No member of our structures is wider than a double or a pointer. */
enum { ALIGNMENT = 8 };
enum { FIRST_BLOCK = 960, LARGEST_BLOCK = 64 * 1024, EXIT_INCONCLUSIVE = 3 };

struct block {
    struct block *next;
    max_align_t data[];
};

struct deferred {
    struct deferred *next;
    void (*release)(void *);
    void *object;
};

struct arena {
    struct block *blocks;
    struct deferred *deferred;
    jmp_buf *escape;
    char *spare;
    size_t spare_size, size;
    max_align_t first[];
};

static size_t total_size;

void *must_have(void *pointer)
{
    if (!pointer) {
        fputs("kontrak: out of memory\n", stderr);
        exit(EXIT_INCONCLUSIVE);
    }
    return pointer;
}

struct arena *arena_new(void)
{
    struct arena *arena = must_have(malloc(sizeof *arena + FIRST_BLOCK));

    *arena = (struct arena){.spare = (char *)arena->first, .spare_size = FIRST_BLOCK, .size = FIRST_BLOCK};
    total_size += FIRST_BLOCK;
    return arena;
}

void arena_free(struct arena *arena)
{
    if (!arena)
        return;
    for (const struct deferred *each = arena->deferred; each; each = each->next)
        each->release(each->object);
    while (arena->blocks) {
        struct block *block = arena->blocks;

        arena->blocks = block->next;
        free(block);
    }
    total_size -= arena->size;
    free(arena);
}

size_t arena_size(const struct arena *arena)
{
    return arena->size;
}

size_t arenas_size(void)
{
    return total_size;
}

/* calloc leaves a large block's pages untouched, so the half of a buffer that is never filled costs nothing.
 */
static void *add_block(struct arena *arena, size_t size, bool is_zeroed)
{
    struct block *block = is_zeroed ? calloc(1, sizeof *block + size) : malloc(sizeof *block + size);

    if (!block && arena->escape)
        longjmp(*arena->escape, 1);
    block = must_have(block);
    block->next = arena->blocks;
    arena->blocks = block;
    arena->size += size;
    total_size += size;
    return block->data;
}

#ifdef __SANITIZE_ADDRESS__
/* A block for each, so that the sanitizer sees an overrun. */
void *arena_alloc(struct arena *arena, size_t size)
{
    return add_block(arena, size, true);
}
#else
/* Thousands of small arenas live at once, so a block is a small part of its arena, and so is the waste. */
static size_t next_block_size(const struct arena *arena)
{
    size_t share = arena->size / 8 / FIRST_BLOCK * FIRST_BLOCK;

    if (share < FIRST_BLOCK)
        return FIRST_BLOCK;
    return share < LARGEST_BLOCK ? share : LARGEST_BLOCK;
}

void *arena_alloc(struct arena *arena, size_t size)
{
    size = (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    if (size > arena->spare_size) {
        size_t block_size = next_block_size(arena);

        if (size > block_size / 2)
            return add_block(arena, size, true);
        arena->spare = add_block(arena, block_size, false);
        arena->spare_size = block_size;
    }
    arena->spare += size;
    arena->spare_size -= size;
    return memset(arena->spare - size, 0, size);
}
#endif

void *arena_grow(struct arena *arena, void *items, size_t count, size_t item_size)
{
    /* The capacity is not stored: it is the next power of two, from 4. */
    if (items && (count < 4 || (count & (count - 1)) != 0))
        return items;

    void *larger = arena_alloc(arena, (count < 4 ? 4 : count * 2) * item_size);

    return items ? memcpy(larger, items, count * item_size) : larger;
}

void arena_on_exhaustion(struct arena *arena, jmp_buf *escape)
{
    arena->escape = escape;
}

void arena_defer(struct arena *arena, void (*release)(void *), void *object)
{
    struct deferred *deferred = ARENA_NEW(arena, struct deferred);

    *deferred = (struct deferred){arena->deferred, release, object};
    arena->deferred = deferred;
}

void arena_release_now(struct arena *arena, void (*release)(void *), void *object)
{
    for (struct deferred **link = &arena->deferred; *link; link = &(*link)->next) {
        if ((*link)->release == release && (*link)->object == object) {
            *link = (*link)->next;
            release(object);
            return;
        }
    }
}

static void release_arena(void *arena)
{
    arena_free(arena);
}

struct arena *arena_within(struct arena *owner)
{
    struct arena *arena = arena_new();

    arena_defer(owner, release_arena, arena);
    return arena;
}

void arena_free_within(struct arena *owner, struct arena *arena)
{
    arena_release_now(owner, release_arena, arena);
}

char *arena_copy(struct arena *arena, const char *bytes, size_t length)
{
    char *copy = arena_alloc(arena, length + 1);

    return length ? memcpy(copy, bytes, length) : copy;
}

char *arena_strdup(struct arena *arena, const char *string)
{
    return arena_copy(arena, string, strlen(string));
}

char *arena_vprintf(struct arena *arena, const char *format, va_list arguments)
{
    va_list again;

    va_copy(again, arguments);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    char *text = arena_alloc(arena, size);

    vsnprintf(text, size, format, again);
    va_end(again);
    return text;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *text = arena_vprintf(arena, format, arguments);

    va_end(arguments);
    return text;
}
