#include "secret_kind.h"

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
