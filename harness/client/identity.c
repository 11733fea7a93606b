#include "identity_parts.h"

#include "kontrak/base/clock.h"
#include "kontrak/client/action.h"
#include "kontrak/client/target_clock.h"
#include "kontrak/model/response.h"

#include <math.h>
#include <string.h>

enum { LONGEST_BACKDATING = 600 }; /* seconds */

static int add_identity(struct run *run, const char *name, const struct value *auth, struct error *err)
{
    const struct value *oauth = value_get(auth, "oauth2"), *login = value_get(auth, "login");
    bool is_renewable = oauth || login || value_get(auth, "command");
    struct identity identity = {.name = name,
                                .auth = auth,
                                .token = {.lifetime = NAN},
                                .is_renewable = is_renewable,
                                .renew_at = is_renewable ? 0 : INFINITY,
                                .fetching = {.capacity = 1}};

    for (enum alteration how = 0; how < ALTERATION_COUNT; how++)
        identity.headers[how] = value_map(run->arena);
    if (value_get(auth, "bearer"))
        credentials_use_bearer(run, &identity,
                               (struct token){value_text(value_get(auth, "bearer")), NAN, NULL});
    else if (value_get(auth, "basic"))
        credentials_use_basic(run, &identity, value_text(value_at(auth, "basic.user")),
                              value_text(value_at(auth, "basic.password")));
    else if (value_get(auth, "header"))
        credentials_use_headers(run, &identity, value_get(auth, "header"));
    else if (value_get(oauth, "client_secret"))
        run_add_credential(run, value_bytes(value_get(oauth, "client_secret")));
    if (oauth && oauth_client_load(&identity.oauth, run->arena, oauth, err) < 0)
        return -1;
    if (request_signer_load(&identity.signer, run, auth, err) < 0)
        return -1;
    if (login)
        identity.login = login_new(run, name, login, identity.signer);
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
    if (!is_one_line)
        return finding_unsure(&context->finding, "the auth command must print a token on one line");
    return 0;
}

static int fetch(struct identity *identity, struct case_context *context)
{
    const struct value *headers;
    struct token token;

    if (identity->login) {
        if (login_run(&headers, context, identity->login) < 0)
            return -1;
        credentials_use_session(context->run, identity, headers);
        return 0;
    }
    int rc = identity->oauth ? oauth_fetch(&token, context, identity->oauth)
                             : run_token_command(&token, context, value_get(identity->auth, "command"));

    if (rc < 0)
        return -1;
    credentials_use_bearer(context->run, identity, token);
    return 0;
}

static double renewal_time(const struct identity *identity, struct case_context *context, double asked)
{
    const struct token *token = &identity->token;

    if (!token->text)
        return INFINITY;

    double issuer_now = target_clock_now(context->run);

    if (token->exchange)
        response_date(&issuer_now, token->exchange);

    /* Only a token that is new starts its life now. A command may print one that it has kept. */
    double left = identity->oauth
                      ? fmin(token->lifetime, token_own_lifetime(context->arena, token->text, issuer_now))
                      : token_time_left(context->arena, token->text) - context->run->base_skew.seconds;
    double margin = fmax(1.2, fmin(left / 5, 60));

    /* Asking again at once would bring the same token, so a refusal has to tell. */
    if (!isfinite(left) || (!identity->oauth && left <= margin))
        return INFINITY;
    return (token->exchange ? token->exchange->started : asked) + left - margin;
}

static int renew(struct identity *identity, struct case_context *context)
{
    double asked = clock_monotonic();

    /* From now on, a response to the old credentials has no say over the new. */
    identity->generation++;
    identity->renew_at = 0;
    if (fetch(identity, context) < 0)
        return -1;
    identity->fetched_at = clock_monotonic();
    identity->renew_at = renewal_time(identity, context, asked);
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

    enum alteration how = alteration_named(alteration);
    const struct value *headers = identity->headers[how];
    struct cookies cookies = {0};

    if (identity->login)
        cookies = cookie_jar_select(exchange->arena, login_jar(identity->login), exchange->url);
    if (alteration && !credentials_alter_cookies(context->run, cookies, how) &&
        value_equal(headers, identity->headers[ALTERATION_NONE]) &&
        !request_signer_alters(identity->signer, how))
        return finding_skip(&context->finding, "the credentials cannot be altered in that way");
    FOR_MEMBERS (header, headers)
        message_set_header(exchange->arena, &exchange->request, header->key->text,
                           credentials_header(identity, header->key->text, how));
    cookies_send(exchange, cookies);
    exchange->identity = identity;
    exchange->generation = identity->generation;
    exchange->is_in_session = identity->login != NULL;
    return 0;
}

int identity_sign(struct exchange *exchange, struct case_context *context, const struct value *request,
                  const char *alteration)
{
    const struct identity *identity = exchange->identity;
    const struct value *own = value_get(request, "headers");

    if (!identity)
        return 0;
    /* The response to credentials of the request's own says nothing of the identity's. */
    if (value_get_caseless(own, "Authorization") || (identity->login && value_get_caseless(own, "Cookie")))
        exchange->identity = NULL;
    return request_sign(exchange, context, identity->signer, request, alteration_named(alteration));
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
    /* A JWT with no `exp` may still have an end that its issuer states. */
    if (!isinf(own) || isnan(out->lifetime))
        out->lifetime = fmax(out->lifetime, own);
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

        if (identity->is_renewable)
            identity->renew_at = 0;
    }
}
