#include "kontrak/client/identity.h"

#include "alteration.h"

#include "kontrak/base/clock.h"
#include "kontrak/base/encoding.h"
#include "kontrak/client/action.h"
#include "kontrak/client/target_clock.h"

#include <math.h>
#include <string.h>

enum { LONGEST_BACKDATING = 600 }; /* seconds */

struct identity {
    const char *name;
    const struct value *auth;
    struct oauth_client *oauth;
    struct value *headers[ALTERATION_COUNT];
    struct token token;
    double renew_at; /* 0 while it has yet to get a token */
    struct semaphore fetching;
};

struct identities {
    struct identity *items;
    size_t count;
};

static void add_credential(struct run *run, const char *credential)
{
    secrets_add(run->secrets, bytes_of(credential));
    secrets_add(run->credentials, bytes_of(credential));
    secrets_add(run->guarded, bytes_of(credential));
}

/* An altered credential gives the real one away, unless it is empty or has lost its signature. */
static void add_altered(struct run *run, const char *credential, enum alteration how)
{
    if (how == ALTERATION_EMPTY)
        return;
    if (how == ALTERATION_UNSIGNED)
        secrets_add(run->secrets, bytes_of(credential));
    else
        add_credential(run, credential);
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

static void use_bearer(struct run *run, struct identity *identity, struct token token)
{
    identity->token = token;
    for (enum alteration how = 0; how < ALTERATION_COUNT; how++)
        set_header(run, identity->headers[how], "Authorization", "Bearer ", altered(run, token.text, how));
}

static void use_basic(struct run *run, struct identity *identity, const char *user, const char *password)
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

    use_basic(run, identity, arena_copy(run->arena, pair.data, length), pair.data + length + 1);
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

static void use_headers(struct run *run, struct identity *identity, const struct value *headers)
{
    FOR_MEMBERS (header, headers) {
        const char *name = header->key->text, *text = header->value->text, *space = strchr(text, ' ');
        const char *credential = space && strcasecmp(name, "Authorization") == 0 ? space + 1 : text;
        const char *scheme = arena_copy(run->arena, text, (size_t)(credential - text));

        if (!identity->token.text || credential != text)
            identity->token.text = credential;
        if (strcmp(scheme, "Basic ") == 0 && use_encoded_basic(run, identity, credential))
            continue;
        secrets_add(run->secrets, bytes_of(credential));
        for (enum alteration how = 0; how < ALTERATION_COUNT; how++)
            set_header(run, identity->headers[how], name, scheme,
                       is_public(headers, name) ? credential : altered_in_each_part(run, credential, how));
    }
}

static int add_identity(struct run *run, const char *name, const struct value *auth, struct error *err)
{
    const struct value *oauth = value_get(auth, "oauth2");
    struct identity identity = {.name = name,
                                .auth = auth,
                                .token = {.lifetime = NAN},
                                .renew_at = oauth || value_get(auth, "command") ? 0 : INFINITY,
                                .fetching = {.capacity = 1}};

    for (enum alteration how = 0; how < ALTERATION_COUNT; how++)
        identity.headers[how] = value_map(run->arena);
    if (value_get(auth, "bearer"))
        use_bearer(run, &identity, (struct token){value_text(value_get(auth, "bearer")), NAN, NULL});
    else if (value_get(auth, "basic"))
        use_basic(run, &identity, value_text(value_at(auth, "basic.user")),
                  value_text(value_at(auth, "basic.password")));
    else if (value_get(auth, "header"))
        use_headers(run, &identity, value_get(auth, "header"));
    else if (value_get(oauth, "client_secret"))
        add_credential(run, value_text(value_get(oauth, "client_secret")));
    if (oauth && oauth_client_load(&identity.oauth, run->arena, oauth, err) < 0)
        return -1;
    if (auth)
        ARENA_PUSH(run->arena, run->identities->items, run->identities->count, identity);
    return 0;
}

int identities_open(struct run *run, struct error *err)
{
    run->identities = ARENA_NEW(run->arena, struct identities);
    FOR_MEMBERS (identity, value_get(run->contract, "identities"))
        if (add_identity(run, identity->key->text, identity->value, err) < 0)
            return -1;
    return add_identity(run, NULL, value_get(run->contract, "auth"), err);
}

static struct identity *find(const struct run *run, const char *name)
{
    for (size_t i = 0; i < run->identities->count; i++) {
        struct identity *identity = &run->identities->items[i];

        if (name && identity->name ? strcmp(name, identity->name) == 0 : name == identity->name)
            return identity;
    }
    return NULL;
}

static int run_token_command(struct token *out, struct case_context *context, const struct value *command)
{
    struct exchange *exchange;

    if (command_run(&exchange, context, ROLE_TOKEN, command, context->run->variables) < 0)
        return -1;
    struct bytes token = exchange->response.body;
    bool is_one_line = token.length > 0 && strcspn(token.data, "\r\n") == token.length;

    *out = (struct token){arena_strdup(context->run->arena, token.data), NAN, NULL};
    exchange_release(exchange);
    return is_one_line ? 0
                       : finding_unsure(&context->finding, "the auth command must print a token on one line");
}

static int renew(struct identity *identity, struct case_context *context)
{
    double asked = clock_monotonic();
    struct token token;

    if ((identity->oauth ? oauth_fetch(&token, context, identity->oauth)
                         : run_token_command(&token, context, value_get(identity->auth, "command"))) < 0)
        return -1;
    /* Only a token that is new starts its life now. */
    double left = identity->oauth
                      ? fmin(token.lifetime, token_own_lifetime(context->arena, token.text, clock_unix()))
                      : NAN;

    use_bearer(context->run, identity, token);
    identity->renew_at = isfinite(left) ? (token.exchange ? token.exchange->started : asked) + left -
                                              fmax(1.2, fmin(left / 5, 60))
                                        : INFINITY;
    return 0;
}

static int keep_fresh(struct identity *identity, struct case_context *context)
{
    double asked = clock_monotonic(), excused = context->excused;

    semaphore_acquire(&identity->fetching);
    int rc = clock_monotonic() < identity->renew_at ? 0 : renew(identity, context);

    semaphore_release(&identity->fetching);
    context->excused = excused + clock_monotonic() - asked;
    return rc;
}

int identity_authorize(struct exchange *exchange, struct case_context *context, const char *name,
                       const char *alteration)
{
    struct identity *identity = find(context->run, name);

    if (!identity && name && strcmp(name, "nobody") != 0)
        return finding_unsure(&context->finding, "there is no identity named \"%s\"", name);
    if (!identity)
        return 0;
    if (keep_fresh(identity, context) < 0)
        return -1;
    const struct value *headers = identity->headers[alteration_named(alteration)];

    if (alteration && value_equal(headers, identity->headers[ALTERATION_NONE]))
        return finding_skip(&context->finding, "the credentials cannot be altered in that way");
    FOR_MEMBERS (header, headers)
        message_set_header(exchange->arena, &exchange->request, header->key->text, header->value->text);
    return 0;
}

int identity_token(struct token *out, struct case_context *context)
{
    struct identity *identity = find(context->run, NULL);

    *out = (struct token){.lifetime = NAN};
    if (identity && keep_fresh(identity, context) < 0)
        return -1;
    if (!identity || !identity->token.text)
        return 0;
    double own = token_own_lifetime(context->arena, identity->token.text, target_clock_now(context->run));

    /* Some issuers set `iat` minutes back, for clocks that are behind. */
    if (own > identity->token.lifetime && own <= identity->token.lifetime + LONGEST_BACKDATING &&
        token_time_left(context->arena, identity->token.text) <= identity->token.lifetime + 1)
        own = identity->token.lifetime;
    *out = identity->token;
    out->lifetime = isinf(own) && !isnan(out->lifetime) ? out->lifetime : fmax(out->lifetime, own);
    return 0;
}

const struct value *identity_variables(const struct run *run, const char *name)
{
    const struct identity *identity = name ? find(run, name) : NULL;

    return identity ? value_get(identity->auth, "vars") : NULL;
}

void identities_forget_tokens(struct run *run)
{
    for (size_t i = 0; i < run->identities->count; i++) {
        struct identity *identity = &run->identities->items[i];

        if (identity->oauth || value_get(identity->auth, "command"))
            identity->renew_at = 0;
    }
}
