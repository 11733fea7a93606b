/* Memory that is freed all at once. Allocation never returns NULL: running out ends the process. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#define PRINTF_LIKE(format_index, first) __attribute__((format(printf, format_index, first)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

struct arena;

struct arena *arena_new(void) __attribute__((returns_nonnull));
void arena_free(struct arena *arena);

/* Zeroed, and aligned for any type. */
void *arena_alloc(struct arena *arena, size_t size) __attribute__((returns_nonnull));
#define ARENA_NEW(arena, type) ((type *)arena_alloc((arena), sizeof(type)))
#define ARENA_ARRAY(arena, type, count) ((type *)arena_alloc((arena), sizeof(type) * (count)))

/* Room for one more item in an array that has only ever grown by this call. */
void *arena_grow(struct arena *arena, void *items, size_t count, size_t item_size)
    __attribute__((returns_nonnull));
#define ARENA_PUSH(arena, items, count, item)                                                                \
    ((items) = arena_grow((arena), (items), (count), sizeof *(items)), (items)[(count)] = (item), (count)++)

/* For work whose size is not known in advance: if this arena cannot grow, it jumps there in place of ending
 * the process. */
void arena_on_exhaustion(struct arena *arena, jmp_buf *escape);

/* Calls `release(object)` when the arena is freed, the latest first. */
void arena_defer(struct arena *arena, void (*release)(void *), void *object);

/* Makes the latest such call now, and not when the arena is freed. */
void arena_release_now(struct arena *arena, void (*release)(void *), void *object);

/* A new arena that is freed with its owner, or sooner by arena_free_within(). */
struct arena *arena_within(struct arena *owner) __attribute__((returns_nonnull));
void arena_free_within(struct arena *owner, struct arena *arena);

/* The bytes that one arena has taken from the system, and that all have. */
size_t arena_size(const struct arena *arena);
size_t arenas_size(void);

/* Copies end in a NUL. */
char *arena_copy(struct arena *arena, const char *bytes, size_t length) __attribute__((returns_nonnull));
char *arena_strdup(struct arena *arena, const char *string) __attribute__((returns_nonnull));
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3)
    __attribute__((returns_nonnull));
char *arena_vprintf(struct arena *arena, const char *format, va_list arguments) PRINTF_LIKE(2, 0)
    __attribute__((returns_nonnull, nonnull(2)));

/* For what a library allocates: returns `pointer`, or ends the process if it is NULL. */
void *must_have(void *pointer) __attribute__((returns_nonnull));
