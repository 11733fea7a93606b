#include "alteration.h"

#include "kontrak/base/encoding.h"
#include "kontrak/data/json.h"
#include "kontrak/sign/jwt.h"

#include <ctype.h>
#include <string.h>

enum alteration alteration_named(const char *name)
{
    static const char *const names[ALTERATION_COUNT] = {
        "none", "middle",    "end",      "empty",        "short",
        "case", "signature", "unsigned", "wrong-secret", "no-signature"};

    for (size_t i = 0; name && i < COUNT_OF(names); i++)
        if (strcmp(name, names[i]) == 0)
            return (enum alteration)i;
    return ALTERATION_NONE;
}

bool alteration_is_of_request_signature(enum alteration how)
{
    return how == ALTERATION_WRONG_SECRET || how == ALTERATION_NO_SIGNATURE;
}

/* At the place, or the nearest letter or digit before it. A digit fits every alphabet. */
static const char *change_character(struct arena *arena, const char *text, size_t place)
{
    char *copy = arena_strdup(arena, text);

    while (place > 0 && !isalnum((unsigned char)copy[place]))
        place--;
    if (copy[place])
        copy[place] = copy[place] == '3' ? '4' : '3';
    return copy;
}

/* Some decoders ignore the spare bits of the last two characters, and all ignore the padding. */
static const char *change_end(struct arena *arena, const char *text)
{
    enum { SPARED = 2 };
    size_t length = strlen(text);

    while (length > 0 && strchr("=\"", text[length - 1]))
        length--;
    /* A cookie may have its padding escaped. */
    while (length >= strlen("%3D") && strncasecmp(text + length - strlen("%3D"), "%3D", strlen("%3D")) == 0)
        length -= strlen("%3D");
    return length > SPARED ? change_character(arena, text, length - SPARED - 1) : NULL;
}

/* What is left of a short one might be someone else's. */
static const char *cut_short(struct arena *arena, const char *text)
{
    enum { SHORTEST = 16, CUT = 4 };

    return strlen(text) >= SHORTEST ? arena_copy(arena, text, strlen(text) - CUT) : NULL;
}

/* Hex and base32 mean the same in either case, so it takes a last word that mixes the two. */
static const char *change_case(struct arena *arena, const char *text)
{
    enum { FEWEST_OF_EACH = 3 };
    char *copy = arena_strdup(arena, text), *letter = NULL;
    size_t end = strlen(copy), upper = 0, lower = 0;

    while (end > 0 && copy[end - 1] == '=')
        end--;
    for (; end > 0 && isalnum((unsigned char)copy[end - 1]); end--) {
        upper += isupper((unsigned char)copy[end - 1]) != 0;
        if (islower((unsigned char)copy[end - 1]) && ++lower == FEWEST_OF_EACH)
            letter = &copy[end - 1];
    }
    if (!letter || upper < FEWEST_OF_EACH)
        return NULL;
    *letter = (char)toupper((unsigned char)*letter);
    return copy;
}

static const char *without_signature(struct arena *arena, const char *token)
{
    const char *claims = strchr(token, '.');
    const struct value *header;
    struct error ignored;
    struct bytes text;

    if (!base64_decode(&text, arena, arena_copy(arena, token, (size_t)(claims - token))) ||
        json_read(&header, arena, text, &ignored) < 0 || !value_is(header, VALUE_MAP))
        return NULL;

    struct value *changed = value_clone(arena, header);

    value_set(arena, changed, "alg", value_string(arena, "none"));
    return arena_printf(arena, "%s%.*s.", base64url_encode(arena, bytes_of(json_text(arena, changed))),
                        (int)(strrchr(token, '.') - claims), claims);
}

const char *credential_alter(struct arena *arena, const char *credential, enum alteration how)
{
    if (how == ALTERATION_NONE)
        return credential;
    if (how == ALTERATION_MIDDLE)
        return change_character(arena, credential, strlen(credential) / 2);
    if (how == ALTERATION_END)
        return change_end(arena, credential);
    if (how == ALTERATION_EMPTY)
        return "";
    if (how == ALTERATION_SHORT)
        return cut_short(arena, credential);
    if (how == ALTERATION_CASE)
        return change_case(arena, credential);
    if (alteration_is_of_request_signature(how) || !jwt_claims(arena, credential))
        return NULL;

    const char *signature = strrchr(credential, '.') + 1;

    if (!*signature)
        return NULL;
    if (how == ALTERATION_UNSIGNED)
        return without_signature(arena, credential);
    return change_character(arena, credential, (size_t)(signature - credential) + strlen(signature) / 2);
}
