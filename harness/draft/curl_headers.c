/* Sorts the headers of a curl command into credentials, the key, noise and the rest. */
#include "curl_parts.h"

#include "kontrak/base/encoding.h"
#include "kontrak/draft/names.h"
#include "kontrak/secrets/learn.h"

#include <string.h>

#define LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

enum { MAX_SCHEME_LENGTH = 16, LEAST_KEY_DIGITS = 16 };

/* What a browser, an API client or a tracer adds by itself. */
static const char noise[] =
    "host authority connection keepalive contentlength transferencoding expect te acceptencoding "
    "acceptlanguage "
    "cachecontrol pragma priority dnt origin referer useragent upgradeinsecurerequests altused postmantoken "
    "traceparent tracestate baggage sentrytrace newrelic b3 xclientdata requestcontext xamzntraceid";
static const char *const noisy_starts[] = {"sec-",  "proxy-",      "x-datadog-",
                                           "x-b3-", "x-newrelic-", "x-stainless-"};

static bool is_noise(struct arena *arena, const char *name, const char *value)
{
    for (size_t i = 0; i < COUNT_OF(noisy_starts); i++)
        if (strncasecmp(name, noisy_starts[i], strlen(noisy_starts[i])) == 0)
            return true;
    if (strcasecmp(name, "Accept") == 0)
        return strcmp(value, "*/*") == 0;
    return words_have(noise, words_folded(arena, name));
}

/* Whether the body's own key says as much. */
static bool is_usual_type(const struct curl_command *command, const char *value)
{
    const char *type = words_folded(command->arena, arena_copy(command->arena, value, strcspn(value, ";")));

    if (!command->body_key || strcmp(command->body_key, "json") != 0)
        return true;
    return strcmp(type, "applicationjson") == 0;
}

static bool is_only_for_the_write(const struct curl_command *command, const char *name, const char *value)
{
    if (strcasecmp(name, "Content-Type") == 0)
        return !is_usual_type(command, value);
    return strncasecmp(name, "If-", strlen("If-")) == 0 || strcasecmp(name, "Prefer") == 0;
}

void curl_set_key(struct curl_draft *curl, const struct value *location, const char *example)
{
    struct value *section = value_pair(curl->draft->arena, "key", location);

    if (*example == '"')
        value_set(curl->draft->arena, section, "quoted", &value_true);
    /* Digits alone are more likely the API's rule than a choice. */
    if (strlen(example) >= LEAST_KEY_DIGITS && !example[strspn(example, "0123456789")])
        value_set(curl->draft->arena, section, "format", value_string(curl->draft->arena, "digits"));
    curl->idempotency = section;
}

/* `pair` is name:password. A name with no password is itself the key. */
static const struct value *basic_of(struct curl_draft *curl, const char *pair)
{
    struct arena *arena = curl->draft->arena;
    char *password = arena_strdup(arena, pair);
    const char *user = strsep(&password, ":");
    struct value *basic = value_map(arena);

    if (password && !*password) {
        value_set(arena, basic, "user", value_string(arena, curl_secret(curl, "API_KEY", "the key", user)));
        value_set(arena, basic, "password", value_string(arena, ""));
    } else {
        value_set(arena, basic, "user",
                  value_string(arena, curl_variable(curl, "API_USER", "the user name", user)));
        value_set(arena, basic, "password",
                  value_string(arena, curl_secret(curl, "API_PASSWORD", "the password", password)));
    }
    secrets_learn(curl->secrets, bytes_of(base64_encode(arena, bytes_of(pair))));
    return value_pair(arena, "basic", basic);
}

/* NULL if it is neither a bearer token nor a name and a password. */
static const struct value *authorization_of(struct curl_draft *curl, const char *value)
{
    struct arena *arena = curl->draft->arena;
    const char *rest = value + strcspn(value, " ");
    struct bytes pair;

    rest += strspn(rest, " ");
    if (strncasecmp(value, "Bearer ", strlen("Bearer ")) == 0)
        return value_pair(arena, "bearer",
                          value_string(arena, curl_secret(curl, "API_TOKEN", "a bearer token", rest)));
    if (strncasecmp(value, "Basic ", strlen("Basic ")) == 0 && base64_decode(&pair, arena, rest) &&
        strchr(pair.data, ':'))
        return basic_of(curl, pair.data);
    return NULL;
}

/* A scheme's name, as in "Token abc", stays. */
static const struct value *credential_of(struct curl_draft *curl, const char *name, const char *value)
{
    struct arena *arena = curl->draft->arena;
    const char *snake = words_snake(arena, name), *variable = "API_TOKEN";
    size_t scheme = strspn(value, LETTERS);

    if (strcasecmp(name, "Authorization") != 0) {
        snake += strncmp(snake, "x_", strlen("x_")) == 0 ? strlen("x_") : 0;
        snake += strncmp(snake, "api_", strlen("api_")) == 0 ? strlen("api_") : 0;
        variable = words_upper(arena, arena_printf(arena, "api_%s", snake));
        scheme = 0;
    }
    scheme = scheme > 0 && scheme <= MAX_SCHEME_LENGTH && value[scheme] == ' ' ? scheme + 1 : 0;
    secrets_learn_header(curl->secrets, name, value);

    const char *meaning =
        arena_printf(arena, "the header %s%s", name, scheme > 0 ? ", after its first word" : "");

    return value_string(arena, arena_printf(arena, "%.*s%s", (int)scheme, value,
                                            curl_secret(curl, variable, meaning, value + scheme)));
}

/* All go into `auth`, so that a request with no credentials has none of them. */
static void read_credentials(struct curl_draft *curl, const struct curl_command *command,
                             const struct value *found, enum signing signing)
{
    struct arena *arena = command->arena;
    const char *authorization = signing == SIGNING_AWS ? NULL : curl_header(command, "Authorization");
    struct value *headers = value_map(arena);
    const struct value *auth = NULL;

    if (signing == SIGNING_AWS)
        auth = curl_sigv4_auth(curl, command);
    else if (authorization && (found->count == 1 || signing == SIGNING_SNAP_BI))
        auth = authorization_of(curl, authorization);
    else if (command->user && !authorization)
        auth = basic_of(curl, command->user);
    FOR_MEMBERS (header, found)
        if (!auth || strcasecmp(header->key->text, "Authorization") != 0)
            value_add(arena, headers, header->key,
                      credential_of(curl, header->key->text, header->value->text));
    curl->auth = auth;
    if (auth)
        curl->headers = headers;
    else if (headers->count > 0)
        curl->auth = value_pair(arena, "header", headers);
    curl->auth = auth_with_signature(curl->draft, curl->auth, signing, curl_signing_algorithm(command));
    if (signing == SIGNING_SNAP_BI)
        curl->preset = value_string(arena, "snap-bi");
}

const struct value *curl_read_headers(struct curl_draft *curl, const struct curl_command *command)
{
    struct arena *arena = command->arena;
    struct value *credentials = value_map(arena), *others = value_map(arena), *own = value_map(arena);
    enum signing signing = curl_signing(command);

    FOR_MEMBERS (header, command->headers) {
        const char *name = header->key->text, *value = header->value->text,
                   *folded = words_folded(arena, name);
        bool is_key = key_is_name(arena, name, NULL) ||
                      (signing == SIGNING_SNAP_BI && strcasecmp(name, SNAP_BI_KEY_HEADER) == 0);

        if (is_noise(arena, name, value) || signing_writes(arena, signing, name))
            continue;
        if (!curl->idempotency && is_key)
            curl_set_key(curl, value_pair(arena, "header", header->key), value);
        else if (is_only_for_the_write(command, name, value))
            value_add(arena, own, header->key, header->value);
        else if (words_have(NAMES_OF_REQUEST_IDS, folded))
            value_add(arena, others, header->key, value_string(arena, MARK_UUID));
        else if (*value && name_is_credential(arena, name))
            value_add(arena, credentials, header->key, header->value);
        else if (strcmp(folded, "contenttype") != 0)
            value_add(arena, others, header->key, header->value);
    }
    read_credentials(curl, command, credentials, signing);

    struct value *shared = curl->headers ? value_clone(arena, curl->headers) : value_map(arena);

    FOR_MEMBERS (header, others) {
        const struct value *value = header->value;

        if (text_looks_secret(value->text) && strcasecmp(header->key->text, "Accept") != 0)
            value = credential_of(curl, header->key->text, value->text);
        value_add(arena, shared, header->key, value);
    }
    curl->headers = shared;
    return own;
}
