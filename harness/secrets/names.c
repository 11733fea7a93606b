#include "kontrak/secrets/names.h"

#include <ctype.h>
#include <string.h>

/* Of a longer name, only the end is read. */
enum { LONGEST_NAME = 200 };

#define WORD(text)                                                                                           \
    {                                                                                                        \
        text, sizeof(text) - 1                                                                               \
    }

/* These count at the end of a word too, as in csrftoken, and across words, as in api_key. */
static const struct bytes endings[] = {
    WORD("token"),
    WORD("tokens"),
    WORD("tokenid"),
    WORD("tokenvalue"),
    WORD("secret"),
    WORD("secrets"),
    WORD("password"),
    WORD("passwords"),
    WORD("passwordhash"),
    WORD("passwd"),
    WORD("passphrase"),
    WORD("passcode"),
    WORD("credential"),
    WORD("credentials"),
    WORD("session"),
    WORD("sessionid"),
    WORD("sessid"),
    WORD("csrf"),
    WORD("xsrf"),
    WORD("cookie"),
    WORD("cookies"),
    WORD("authorization"),
    WORD("authorisation"),
    WORD("clientassertion"),
    WORD("connectionstring"),
    WORD("apikey"),
    WORD("apikeys"),
    WORD("privatekey"),
    WORD("privatekeys"),
    WORD("privkey"),
    WORD("accesskey"),
    WORD("accesskeys"),
    WORD("accesskeyid"),
    WORD("subscriptionkey"),
    WORD("secretkey"),
    WORD("sessionkey"),
    WORD("authkey"),
    WORD("signingkey"),
    WORD("encryptionkey"),
    WORD("masterkey"),
    WORD("licensekey"),
    WORD("licencekey"),
    WORD("appkey"),
    WORD("applicationkey"),
    WORD("clientkey"),
    WORD("consumerkey"),
    WORD("serverkey"),
    WORD("servicekey"),
    WORD("accountkey"),
    WORD("sharedkey"),
    WORD("adminkey"),
    WORD("functionskey"),
    WORD("hmackey"),
    WORD("sshkey"),
    WORD("securitykey"),
};

/* These are too short for that, and count only as whole words. */
static const struct bytes whole_words[] = {
    WORD("auth"),  WORD("authentication"), WORD("bearer"), WORD("jwt"),  WORD("pwd"), WORD("pass"),
    WORD("creds"), WORD("sess"),           WORD("otp"),    WORD("totp"), WORD("pin"), WORD("cvv"),
    WORD("cvc"),
};

/* Right before "token", these make it a place in a list, a key for idempotency or an amount of text. */
static const struct bytes other_tokens[] = {
    WORD("page"),         WORD("paging"),      WORD("pagination"),  WORD("next"),    WORD("prev"),
    WORD("previous"),     WORD("cursor"),      WORD("skip"),        WORD("sync"),    WORD("delta"),
    WORD("continuation"), WORD("continue"),    WORD("scroll"),      WORD("forward"), WORD("backward"),
    WORD("max"),          WORD("idempotency"), WORD("idempotence"), WORD("total"),   WORD("input"),
    WORD("output"),       WORD("prompt"),      WORD("completion"),
};

static const struct bytes false_friends[] = {WORD("possession"), WORD("obsession")};

static const struct bytes descriptions[] = {
    WORD("url"),       WORD("uri"),      WORD("endpoint"),   WORD("host"),     WORD("path"),
    WORD("file"),      WORD("dir"),      WORD("type"),       WORD("kind"),     WORD("name"),
    WORD("status"),    WORD("state"),    WORD("mode"),       WORD("method"),   WORD("methods"),
    WORD("scheme"),    WORD("format"),   WORD("algorithm"),  WORD("scope"),    WORD("scopes"),
    WORD("audience"),  WORD("issuer"),   WORD("count"),      WORD("length"),   WORD("limit"),
    WORD("amount"),    WORD("currency"), WORD("at"),         WORD("in"),       WORD("ttl"),
    WORD("expires"),   WORD("expiry"),   WORD("expiration"), WORD("lifetime"), WORD("timeout"),
    WORD("time"),      WORD("date"),     WORD("seconds"),    WORD("enabled"),  WORD("required"),
    WORD("supported"), WORD("policy"),   WORD("version"),    WORD("error"),    WORD("reason"),
    WORD("message"),   WORD("page"),
};

/* A name's letters and digits in lower case, and where its words begin and end. */
struct words {
    char letters[LONGEST_NAME];
    bool is_edge[LONGEST_NAME + 1];
    size_t length;
};

static bool begins_word(struct bytes name, size_t at)
{
    unsigned char here = (unsigned char)name.data[at], before = (unsigned char)name.data[at - 1];

    if (!isalnum(before) || !isdigit(here) != !isdigit(before))
        return true;
    if (!isupper(here))
        return false;
    /* The K of apiKey, and of APIKey. */
    return islower(before) || (at + 1 < name.length && islower((unsigned char)name.data[at + 1]));
}

static void split(struct words *words, struct bytes name)
{
    size_t first = name.length > LONGEST_NAME ? name.length - LONGEST_NAME : 0;

    words->length = 0;
    for (size_t at = first; at < name.length; at++) {
        if (!isalnum((unsigned char)name.data[at]))
            continue;
        words->is_edge[words->length] = at == first || begins_word(name, at);
        words->letters[words->length++] = (char)tolower((unsigned char)name.data[at]);
    }
    words->is_edge[words->length] = true;
}

static bool ends_with(const struct words *words, size_t end, struct bytes word)
{
    if (end == 0 || word.length > end)
        return false;
    return words->letters[end - 1] == word.data[word.length - 1] &&
           memcmp(words->letters + end - word.length, word.data, word.length) == 0;
}

static bool ends_with_any(const struct words *words, size_t end, const struct bytes *list, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (ends_with(words, end, list[i]))
            return true;
    return false;
}

static bool ends_with_whole(const struct words *words, size_t end, const struct bytes *list, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (ends_with(words, end, list[i]) && words->is_edge[end - list[i].length])
            return true;
    return false;
}

static bool is_other_token(const struct words *words, size_t end)
{
    static const struct bytes token = WORD("token");

    if (words->letters[end - 1] == 's')
        end--;
    return ends_with(words, end, token) &&
           ends_with_any(words, end - token.length, other_tokens, COUNT_OF(other_tokens));
}

static bool is_credential_word(const struct words *words, size_t end)
{
    if (ends_with_any(words, end, endings, COUNT_OF(endings)))
        return !is_other_token(words, end) &&
               !ends_with_any(words, end, false_friends, COUNT_OF(false_friends));
    return ends_with_whole(words, end, whole_words, COUNT_OF(whole_words));
}

static bool is_descriptive(const struct words *words)
{
    return ends_with_whole(words, words->length, descriptions, COUNT_OF(descriptions));
}

static bool has_credential_word(struct bytes name)
{
    struct words words;

    split(&words, name);
    for (size_t end = 1; end <= words.length; end++)
        if (words.is_edge[end] && is_credential_word(&words, end))
            return !is_descriptive(&words);
    return false;
}

/* The same few names come in every response, so the latest harmless ones are remembered. */
bool name_is_sensitive(struct bytes name)
{
    static struct {
        char text[31];
        unsigned char length;
    } harmless[512];
    size_t hash = 0;

    if (name.length == 0 || name.length > sizeof harmless->text)
        return has_credential_word(name);
    for (size_t i = 0; i < name.length; i++)
        hash = hash * 31 + (unsigned char)name.data[i];
    hash %= COUNT_OF(harmless);
    if (harmless[hash].length == name.length && memcmp(harmless[hash].text, name.data, name.length) == 0)
        return false;
    if (has_credential_word(name))
        return true;
    memcpy(harmless[hash].text, name.data, name.length);
    harmless[hash].length = (unsigned char)name.length;
    return false;
}

bool name_is_descriptive(struct bytes name)
{
    struct words words;

    split(&words, name);
    return is_descriptive(&words);
}

enum pair_part pair_part_of(struct bytes key)
{
    static const struct {
        struct bytes key;
        enum pair_part part;
    } parts[] = {
        {WORD("name"), PAIR_NAME},  {WORD("key"), PAIR_NAME},    {WORD("header"), PAIR_NAME},
        {WORD("field"), PAIR_NAME}, {WORD("value"), PAIR_VALUE}, {WORD("values"), PAIR_VALUE},
    };

    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (key.length == parts[i].key.length && tolower((unsigned char)*key.data) == *parts[i].key.data &&
            strncasecmp(key.data, parts[i].key.data, key.length) == 0)
            return parts[i].part;
    return PAIR_NEITHER;
}

struct bytes name_of_member(const struct value *map, const struct member *member)
{
    struct bytes key = value_bytes(member->key);

    if (pair_part_of(key) != PAIR_VALUE)
        return key;
    FOR_MEMBERS (other, map)
        if (pair_part_of(value_bytes(other->key)) == PAIR_NAME &&
            name_is_sensitive(value_bytes(other->value)))
            return value_bytes(other->value);
    return key;
}
