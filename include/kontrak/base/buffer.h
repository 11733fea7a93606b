/* A growing run of bytes in an arena. Whoever fills one from outside checks `length` against a cap. */
#pragma once

#include "kontrak/base/arena.h"

#include <stdbool.h>
#include <string.h>

/* Bytes that belong to someone else. They may hold NULs. */
struct bytes {
    const char *data;
    size_t length;
};

struct buffer {
    struct arena *arena;
    char *data; /* never NULL, and always ends in a NUL */
    size_t length, capacity;
};

/* Inline, so that a literal's length is known when it is compiled. */
static inline struct bytes bytes_of(const char *string)
{
    return (struct bytes){string, strlen(string)};
}

bool bytes_equal(struct bytes a, struct bytes b);
bool bytes_contain(struct bytes haystack, struct bytes needle);

struct buffer buffer_new(struct arena *arena);
void buffer_add(struct buffer *buffer, const void *data, size_t length);
void buffer_add_string(struct buffer *buffer, const char *string);
void buffer_add_char(struct buffer *buffer, char c);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
struct bytes buffer_bytes(const struct buffer *buffer);
