#include "kontrak/cases/lookalike.h"

#include "kontrak/base/random.h"

#include <ctype.h>
#include <string.h>

enum { SHORT_COUNT_DIGITS = 9, CHANGED_CHARACTERS = 12 };

/* A count is far from its end, so a number that far off is free. It fits 32 bits if the count does. */
static const char *higher_count(struct arena *arena, const char *digits)
{
    size_t length = strlen(digits) < SHORT_COUNT_DIGITS ? SHORT_COUNT_DIGITS : strlen(digits);
    char *higher = random_from(arena, "0123456789", length);

    if (length == SHORT_COUNT_DIGITS) {
        higher[0] = '9';
    } else {
        higher[0] = digits[0];
        higher[1] = digits[1] == '0' ? '1' : '0';
    }
    return higher;
}

/* The replacements are in hex, in base32 and in Crockford's alphabet alike. */
static char same_class(char c)
{
    const char *alphabet;

    if (isdigit((unsigned char)c))
        alphabet = "234567";
    else if (islower((unsigned char)c))
        alphabet = "abcdef";
    else if (isupper((unsigned char)c))
        alphabet = "ABCDEF";
    else
        return c;

    size_t pick = random_below(5);

    return alphabet[alphabet[pick] == c ? 5 : pick];
}

const struct value *lookalike_id(struct arena *arena, const struct value *id)
{
    struct bytes real = value_bytes(id);
    char *text = arena_copy(arena, real.data, real.length);
    size_t digits_at = real.length, word_at;

    while (digits_at > 0 && isdigit((unsigned char)text[digits_at - 1]))
        digits_at--;
    for (word_at = digits_at; word_at > 0 && isalpha((unsigned char)text[word_at - 1]);)
        word_at--;
    bool is_count = digits_at < real.length && (word_at == digits_at || word_at == 0);

    if (is_count) {
        text = arena_printf(arena, "%.*s%s", (int)digits_at, text, higher_count(arena, text + digits_at));
        return id->type == VALUE_NUMBER ? value_number(arena, text) : value_string(arena, text);
    }
    for (size_t i = real.length; i > 0 && real.length - i < CHANGED_CHARACTERS; i--) {
        if (text[i - 1] == '_' && i < real.length)
            break;
        text[i - 1] = same_class(text[i - 1]);
    }
    return value_string(arena, text);
}
