#include "kontrak/base/buffer.h"

#include <string.h>

enum { FIRST_CAPACITY = 48 };

bool bytes_equal(struct bytes a, struct bytes b)
{
    return a.length == b.length && (a.length == 0 || memcmp(a.data, b.data, a.length) == 0);
}

bool bytes_contain(struct bytes haystack, struct bytes needle)
{
    return needle.length == 0 ||
           (haystack.length > 0 && memmem(haystack.data, haystack.length, needle.data, needle.length));
}

struct buffer buffer_new(struct arena *arena)
{
    return (struct buffer){arena, arena_alloc(arena, FIRST_CAPACITY), 0, FIRST_CAPACITY};
}

void buffer_add(struct buffer *buffer, const void *data, size_t length)
{
    size_t needed = buffer->length + length + 1;

    if (length == 0)
        return;
    if (needed > buffer->capacity) {
        buffer->capacity = needed > buffer->capacity * 2 ? needed : buffer->capacity * 2;
        buffer->data = memcpy(arena_alloc(buffer->arena, buffer->capacity), buffer->data, buffer->length);
    }
    memcpy(buffer->data + buffer->length, data, length);
    buffer->length += length;
    buffer->data[buffer->length] = '\0';
}

void buffer_add_string(struct buffer *buffer, const char *string)
{
    buffer_add(buffer, string, strlen(string));
}

void buffer_add_char(struct buffer *buffer, char c)
{
    buffer_add(buffer, &c, 1);
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    buffer_add_string(buffer, arena_vprintf(buffer->arena, format, arguments));
    va_end(arguments);
}

struct bytes buffer_bytes(const struct buffer *buffer)
{
    return (struct bytes){buffer->data, buffer->length};
}
