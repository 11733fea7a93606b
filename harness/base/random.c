#include "kontrak/base/random.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

size_t random_below(size_t bound)
{
    uint64_t number;

    arc4random_buf(&number, sizeof number);
    return number % bound;
}

char *random_from(struct arena *arena, const char *alphabet, size_t length)
{
    char *text = arena_alloc(arena, length + 1);
    size_t choices = strlen(alphabet);

    arc4random_buf(text, length);
    for (size_t i = 0; i < length; i++)
        text[i] = alphabet[(unsigned char)text[i] % choices];
    return text;
}

char *random_alphanumeric(struct arena *arena, size_t length)
{
    return random_from(arena, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789", length);
}

char *random_uuid(struct arena *arena)
{
    char *text = random_from(arena, "0123456789abcdef", 36);

    text[8] = text[13] = text[18] = text[23] = '-';
    text[14] = '4';
    text[19] = "89ab"[text[19] & 3];
    return text;
}
