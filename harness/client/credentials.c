/* An identity's credentials as headers and cookies, right and nearly right. */
#include "identity_parts.h"

#include "kontrak/base/encoding.h"
#include "kontrak/secrets/learn.h"
#include "kontrak/secrets/names.h"

#include <math.h>
#include <string.h>

/* An altered credential gives the real one away, unless it is empty or has lost its signature. */
static void add_altered(struct run *run, const char *credential, enum alteration how)
{
    if (how == ALTERATION_EMPTY)
        return;
    if (how == ALTERATION_UNSIGNED)
        secrets_add(run->secrets, bytes_of(credential));
    else
        run_add_credential(run, bytes_of(credential));
}

static const char *altered(struct run *run, const char *credential, enum alteration how)
{
    const char *changed = credential_alter(run->arena, credential, how);

    if (!changed)
        return credential;
    add_altered(run, changed, how);
    return changed;
}

static void set_header(struct run *run, struct value *headers, const char *name, const char *scheme,
                       const char *credential)
{
    value_set(run->arena, headers, name,
              value_string(run->arena, arena_printf(run->arena, "%s%s", scheme, credential)));
}

void credentials_use_bearer(struct run *run, struct identity *identity, struct token token)
{
    identity->token = token;
    for (enum alteration how = 0; how < ALTERATION_COUNT; how++)
        set_header(run, identity->headers[how], "Authorization", "Bearer ", altered(run, token.text, how));
}

void credentials_use_basic(struct run *run, struct identity *identity, const char *user, const char *password)
{
    /* An API key often goes as the user, with an empty password or a filler such as "X". */
    bool is_key = strlen(password) <= 1;

    for (enum alteration how = 0; how < ALTERATION_COUNT; how++) {
        const char *pair = is_key ? arena_printf(run->arena, "%s:%s", altered(run, user, how), password)
                                  : arena_printf(run->arena, "%s:%s", user, altered(run, password, how));
        const char *encoded = base64_encode(run->arena, bytes_of(pair));

        add_altered(run, encoded, how);
        set_header(run, identity->headers[how], "Authorization", "Basic ", encoded);
    }
}

/* False unless the text is a user and a password in base64. */
static bool use_encoded_basic(struct run *run, struct identity *identity, const char *text)
{
    struct bytes pair;

    if (!base64_decode(&pair, run->arena, text) || !strchr(pair.data, ':') ||
        strcmp(base64_encode(run->arena, bytes_of(pair.data)), text) != 0)
        return false;

    size_t length = strcspn(pair.data, ":");

    credentials_use_basic(run, identity, arena_copy(run->arena, pair.data, length), pair.data + length + 1);
    return true;
}

/* Any part of a header such as `session=abc; theme=dark` may be the credential, so each value is altered. */
static const char *altered_in_each_part(struct run *run, const char *text, enum alteration how)
{
    static const char separators[] = ";, \"";
    struct buffer whole = buffer_new(run->arena);

    if (how == ALTERATION_NONE || !strpbrk(text, "=;, \""))
        return altered(run, text, how);
    /* These might alter every part but the credential. */
    if (how == ALTERATION_SHORT || how == ALTERATION_CASE)
        return text;
    for (const char *rest = text; *rest;) {
        size_t start = strspn(rest, separators), end = start + strcspn(rest + start, separators);
        size_t name_end = start + strcspn(rest + start, "=");

        if (name_end < end && rest[name_end + 1] != '\0' && rest[name_end + 1] != '=')
            start = name_end + 1;

        const char *part = arena_copy(run->arena, rest + start, end - start);
        const char *changed = credential_alter(run->arena, part, how);

        if (changed && *changed && secret_is_distinctive(bytes_of(part)))
            secrets_add(run->secrets, bytes_of(changed));
        buffer_printf(&whole, "%.*s%s", (int)start, rest, changed ? changed : part);
        rest += end;
    }
    add_altered(run, whole.data, how);
    return whole.data;
}

/* Beside a key, an account's id or an API version is nothing that a response must keep to itself. */
static bool is_public(const struct value *headers, const char *name)
{
    static const char *const endings[] = {"id", "account", "user", "username", "version", "tenant"};

    for (size_t i = 0; i < COUNT_OF(endings) && headers->count > 1; i++)
        if (strlen(name) >= strlen(endings[i]) &&
            strcasecmp(name + strlen(name) - strlen(endings[i]), endings[i]) == 0)
            return true;
    return false;
}

void credentials_use_headers(struct run *run, struct identity *identity, const struct value *headers)
{
    FOR_MEMBERS (header, headers) {
        const char *name = header->key->text, *text = header->value->text, *space = strchr(text, ' ');
        const char *credential = space && strcasecmp(name, "Authorization") == 0 ? space + 1 : text;
        const char *scheme = arena_copy(run->arena, text, (size_t)(credential - text));

        if (!identity->token.text || credential != text)
            identity->token.text = arena_strdup(run->arena, credential);
        if (strcmp(scheme, "Basic ") == 0 && use_encoded_basic(run, identity, credential))
            continue;
        secrets_add(run->secrets, bytes_of(credential));
        for (enum alteration how = 0; how < ALTERATION_COUNT; how++)
            set_header(run, identity->headers[how], name, scheme,
                       is_public(headers, name) ? credential : altered_in_each_part(run, credential, how));
    }
}

/* Pages show such a token by design. It is not altered either: a refusal for its sake would hide a session
 * that goes unchecked. */
static bool is_csrf_token(const char *name)
{
    return strcasestr(name, "csrf") || strcasestr(name, "xsrf") || strcasestr(name, "antiforgery") ||
           strcasestr(name, "verificationtoken");
}

static bool may_be_session(const struct cookie *cookie)
{
    return !is_csrf_token(cookie->name) && secret_is_distinctive(bytes_of(cookie->value));
}

/* Other cookies hold a language or a user's name, which any page may show. */
static bool looks_like_session(const struct cookie *cookie)
{
    return may_be_session(cookie) && (cookie->is_http_only || name_is_sensitive(bytes_of(cookie->name)) ||
                                      strcasestr(cookie->name, "sid"));
}

static void guard_cookies(struct run *run, struct cookies cookies, bool has_other_credential)
{
    for (size_t i = 0; i < cookies.count; i++)
        has_other_credential |= looks_like_session(&cookies.items[i]);
    for (size_t i = 0; i < cookies.count; i++) {
        const struct cookie *cookie = &cookies.items[i];

        if (looks_like_session(cookie) || (!has_other_credential && may_be_session(cookie)))
            run_add_credential(run, bytes_of(cookie->value));
    }
}

void credentials_use_session(struct run *run, struct identity *identity, const struct value *headers)
{
    struct arena *scratch = arena_new();
    struct value *secret = value_map(scratch);

    FOR_MEMBERS (header, headers) {
        const char *name = header->key->text;

        if (!is_csrf_token(name) &&
            (name_is_sensitive(bytes_of(name)) || login_captures_header(identity->login, name)))
            value_add(scratch, secret, header->key, header->value);
        for (enum alteration how = 0; how < ALTERATION_COUNT; how++)
            set_header(run, identity->headers[how], name, "", header->value->text);
    }
    identity->token = (struct token){.lifetime = NAN};
    credentials_use_headers(run, identity, secret);
    guard_cookies(run, cookie_jar_select(scratch, login_jar(identity->login), NULL), secret->count > 0);
    arena_free(scratch);
}

/* Any of a session's headers and cookies may be the one that counts, so one that an alteration does not fit
 * is altered in the middle. */
const char *credentials_header(const struct identity *identity, const char *name, enum alteration how)
{
    const struct value *text = value_get(identity->headers[how], name);

    if (identity->login && how != ALTERATION_NONE && !alteration_is_of_request_signature(how) &&
        value_equal(text, value_get(identity->headers[ALTERATION_NONE], name)))
        text = value_get(identity->headers[ALTERATION_MIDDLE], name);
    return value_text(text);
}

static bool alter_cookie(struct run *run, struct cookie *cookie, enum alteration how)
{
    const char *changed = credential_alter(run->arena, cookie->value, how);

    if (!changed || strcmp(changed, cookie->value) == 0)
        return false;
    if (secrets_found_in(run->credentials, bytes_of(cookie->value)))
        add_altered(run, changed, how);
    secrets_learn(run->secrets, bytes_of(changed));
    cookie->value = changed;
    return true;
}

bool credentials_alter_cookies(struct run *run, struct cookies cookies, enum alteration how)
{
    bool fits = false;

    if (how == ALTERATION_NONE || alteration_is_of_request_signature(how))
        return false;
    for (size_t i = 0; i < cookies.count; i++) {
        if (is_csrf_token(cookies.items[i].name))
            continue;
        if (alter_cookie(run, &cookies.items[i], how))
            fits = true;
        else
            alter_cookie(run, &cookies.items[i], ALTERATION_MIDDLE);
    }
    return fits;
}
