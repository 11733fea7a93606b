/* Tells a credential that has no name from an id or a word, by its look and by where it stands in a path. */
#include "curl_parts.h"

#include "kontrak/secrets/names.h"

#include <ctype.h>
#include <string.h>

#define DIGITS "0123456789"
#define LOWER_CASE "abcdefghijklmnopqrstuvwxyz"
#define TOKEN_CHARACTERS DIGITS LOWER_CASE "ABCDEFGHIJKLMNOPQRSTUVWXYZ_-.:+/=~"

enum { OPAQUE_LENGTH = 8, RANDOM_LENGTH = 24, HEX_LENGTH = 32 };

static const char *const key_prefixes[] = {
    "sk_",    "sk-",    "rk_",   "whsec_", "ghp_",  "gho_",  "ghu_", "ghs_",  "ghr_", "github_pat_", "glpat-",
    "glptt-", "shpat_", "xoxb-", "xoxp-",  "xoxa-", "xapp-", "AIza", "ya29.", "SG.",  "npm_",        "hf_"};

static const char hook_words[] = "hook hooks webhook webhooks webhookb2";
/* Whoever knows the id of one of these may use it. */
static const char granting_words[] = "keys invites invitations resets links shares codes";

static size_t count_of(struct bytes text, int (*is_kind)(int))
{
    size_t count = 0;

    for (size_t i = 0; i < text.length; i++)
        if (is_kind((unsigned char)text.data[i]))
            count++;
    return count;
}

/* Words that are run together, as in sendMessage, have fewer. */
static bool has_many_capitals(struct bytes text)
{
    return count_of(text, isupper) * 3 >= text.length;
}

/* Whether it starts with a run that is neither words nor a number. */
static bool starts_opaque(const char *text)
{
    struct bytes run = {text, strspn(text, TOKEN_CHARACTERS)};

    if (run.length < OPAQUE_LENGTH)
        return false;
    return has_many_capitals(run) || (count_of(run, isdigit) > 0 && count_of(run, isalpha) > 0);
}

static bool has_key_prefix(const char *text)
{
    for (size_t i = 0; i < COUNT_OF(key_prefixes); i++) {
        const char *found = strstr(text, key_prefixes[i]);

        if (found && (found == text || strchr(" /=:\"", found[-1])) &&
            starts_opaque(found + strlen(key_prefixes[i])))
            return true;
    }
    return false;
}

/* Telegram's, as in 123456:ABC-DEF. */
static bool is_bot_token(const char *text)
{
    size_t digits = strspn(text, DIGITS);

    return digits > 0 && text[digits] == ':' && text[digits + 1];
}

bool text_is_plainly_secret(const char *text)
{
    const char *jwt = strstr(text, "eyJ"), *bot = strstr(text, "/bot");

    if ((jwt && strstr(jwt, ".eyJ")) || (bot && is_bot_token(bot + strlen("/bot"))))
        return true;
    return has_key_prefix(text) || strstr(text, "k_live_") || strstr(text, "sk_test_") ||
           strstr(text, "PRIVATE KEY-----");
}

bool text_looks_secret(const char *text)
{
    struct bytes all = bytes_of(text);
    bool has_both_cases = count_of(all, isupper) > 0 && count_of(all, islower) > 0;

    if (text_is_plainly_secret(text))
        return true;
    if (all.length < RANDOM_LENGTH || strspn(text, TOKEN_CHARACTERS) < all.length || strstr(text, "://") ||
        text_is_uuid(text))
        return false;
    if (count_of(all, isdigit) == 0)
        return has_both_cases && has_many_capitals(all);
    return has_both_cases || all.length >= HEX_LENGTH;
}

bool name_is_credential(struct arena *arena, const char *name)
{
    return name_is_sensitive(bytes_of(name)) || words_have("key signature sig hmac", words_last(arena, name));
}

static bool is_plural(struct arena *arena, const char *word)
{
    return strcmp(words_singular(arena, word), word) != 0;
}

/* As in /key/abc123, or in key_abc123. */
static bool is_named_as_credential(struct arena *arena, const struct segment *segment)
{
    size_t length = strcspn(segment->text, "_:");

    if (name_is_credential(arena, segment->previous) && !is_plural(arena, segment->previous) &&
        starts_opaque(segment->text))
        return true;
    return segment->text[length] && name_is_credential(arena, arena_copy(arena, segment->text, length)) &&
           starts_opaque(segment->text + length + 1);
}

/* A webhook that takes no other credential is guarded by the end of its URL. */
static bool ends_webhook_url(struct arena *arena, const struct segment *segment)
{
    if (!segment->is_last || segment->has_other_credential)
        return false;
    /* Zapier's is a few letters after the account's number. */
    if (words_meet(arena, hook_words, segment->origin) && isdigit((unsigned char)*segment->previous))
        return true;
    if (!words_meet(arena, hook_words, segment->origin) && !words_meet(arena, hook_words, segment->above))
        return false;
    return starts_opaque(segment->text);
}

/* As in /payment_intents/pi_3MtwBw, however random it looks. */
static bool is_resource_id(struct arena *arena, const struct segment *segment)
{
    const char *collection = segment->previous;
    size_t prefix = strspn(segment->text, LOWER_CASE);

    if (!is_plural(arena, collection) || name_is_credential(arena, collection) ||
        words_meet(arena, granting_words, collection) || words_meet(arena, hook_words, collection))
        return false;
    return segment->has_other_credential || (prefix > 1 && segment->text[prefix] == '_');
}

const char *segment_secret(struct arena *arena, const struct segment *segment)
{
    const char *text = segment->text;

    if (strncmp(text, "bot", strlen("bot")) == 0) {
        const char *token = text + strlen("bot");

        if (is_bot_token(token) || mark_name(arena, token))
            return token;
    }
    if (text_is_plainly_secret(text) || is_named_as_credential(arena, segment) ||
        ends_webhook_url(arena, segment))
        return text;
    return text_looks_secret(text) && !is_resource_id(arena, segment) ? text : NULL;
}
