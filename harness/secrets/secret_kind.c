#include "secret_kind.h"

#include "kontrak/data/number.h"

#include <ctype.h>
#include <string.h>

/* Shorter secrets are never distinctive, and longer ones are never wordlike. */
enum { SECRET_LONG = 8 };
enum { TINY = 3, LONGER_THAN_WORDS = 16, FEWEST_DIFFERENT_BYTES = 5 };

/* What APIs build their field names and error codes from, and people their stand-in credentials. */
static const char *const protocol_words[] = {
    "access", "api",       "auth",       "authentication", "authorization", "bad",     "basic",
    "bearer", "client",    "credential", "credentials",    "expired",       "id",      "invalid",
    "key",    "oauth2",    "only",       "password",       "read",          "refresh", "revoked",
    "secret", "signature", "signing",    "tenant",         "token",         "user",    "webhook",
};

static size_t count_of(struct bytes text, int (*is_kind)(int))
{
    size_t count = 0;

    for (size_t i = 0; i < text.length; i++)
        count += is_kind((unsigned char)text.data[i]) != 0;
    return count;
}

static bool is_word_or_number(struct bytes text)
{
    return count_of(text, isalpha) == text.length || count_of(text, isdigit) == text.length;
}

/* A capital at the start, or all capitals, is how words are written; more than that is not. */
static bool has_odd_capitals(struct bytes text)
{
    return count_of((struct bytes){text.data + 1, text.length - 1}, isupper) > 1 &&
           count_of(text, islower) > 0;
}

static size_t different_bytes(struct bytes text)
{
    bool seen[256] = {false};
    size_t count = 0;

    for (size_t i = 0; i < text.length; i++) {
        count += !seen[(unsigned char)text.data[i]];
        seen[(unsigned char)text.data[i]] = true;
    }
    return count;
}

static bool is_protocol_word(const char *word, size_t length)
{
    for (size_t i = 0; i < COUNT_OF(protocol_words); i++)
        if (strlen(protocol_words[i]) == length && strncasecmp(protocol_words[i], word, length) == 0)
            return true;
    return false;
}

static bool is_protocol_phrase(struct bytes text)
{
    size_t start = 0;

    for (size_t end = 0; end <= text.length; end++) {
        if (end < text.length && isalnum((unsigned char)text.data[end]))
            continue;
        if (!is_protocol_word(text.data + start, end - start))
            return false;
        start = end + 1;
    }
    return true;
}

bool secret_is_wordlike(struct bytes secret)
{
    return secret.length <= TINY || (secret.length < SECRET_LONG && is_word_or_number(secret));
}

bool secret_is_distinctive(struct bytes secret)
{
    if (secret.length < SECRET_LONG || different_bytes(secret) < FEWEST_DIFFERENT_BYTES ||
        is_protocol_phrase(secret))
        return false;
    return secret.length >= LONGER_THAN_WORDS || !is_word_or_number(secret) || has_odd_capitals(secret);
}

static bool is_made_of(struct bytes text, const char *set)
{
    for (size_t i = 0; i < text.length; i++)
        if (!text.data[i] || !strchr(set, text.data[i]))
            return false;
    return true;
}

/* As RFC 3339 or HTTP writes one, or a part of that. */
static bool is_time(struct bytes text)
{
    bool is_date = text.data[4] == '-' && text.data[7] == '-',
         is_clock = text.data[2] == ':' && text.data[5] == ':';

    if (is_date || is_clock)
        return is_made_of(text, "0123456789-+:. TZ");
    return text.data[3] == ',' && memcmp(text.data + text.length - 4, " GMT", 4) == 0;
}

bool secret_is_telling(struct bytes value)
{
    if (value.length < SECRET_LONG || count_of(value, isalnum) == 0)
        return false;
    if (count_of(value, isdigit) == value.length || number_is_valid(value) || is_time(value) ||
        is_protocol_phrase(value))
        return false;
    return value.length >= LONGER_THAN_WORDS || count_of(value, isalpha) < value.length ||
           has_odd_capitals(value);
}

bool secret_looks_random(struct bytes value)
{
    if (!secret_is_telling(value) || memchr(value.data, ' ', value.length))
        return false;
    return count_of(value, isdigit) > 0 || has_odd_capitals(value) ||
           count_of(value, isalpha) == value.length;
}
