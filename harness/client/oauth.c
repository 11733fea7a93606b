#include "kontrak/client/oauth.h"

#include "kontrak/base/clock.h"
#include "kontrak/base/encoding.h"
#include "kontrak/base/file.h"
#include "kontrak/base/random.h"
#include "kontrak/client/send.h"
#include "kontrak/client/target_clock.h"
#include "kontrak/data/number.h"
#include "kontrak/model/response.h"
#include "kontrak/sign/jwt.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_KEY_BYTES = 1 << 20,
    ASSERTION_SECONDS = 120,
    SHORTEST_TOKEN = 16,
    MAX_TOKENS = 16,
    CLOCK_SLACK_SECONDS = 5
};

struct oauth_client {
    const struct value *section;
    const struct jwt_key *key;
    bool has_secret_in_body; /* the server refused HTTP Basic */
    bool has_own_clock;      /* it refused an assertion, and its Date was not the target's */
    double skew;
};

int oauth_client_load(struct oauth_client **out, struct arena *arena, const struct value *section,
                      struct error *err)
{
    const struct value *key = value_get(section, "private_key");
    struct bytes pem = value_bytes(key);

    *out = ARENA_NEW(arena, struct oauth_client);
    (*out)->section = section;
    if (!key)
        return 0;
    const char *path = key->place.source ? file_beside(arena, key->place.source->path, key->text) : key->text;

    /* The value is not shown, and nor is its line: it may be a key that lacks its frame. */
    if (!strstr(key->text, "-----BEGIN") && file_read(&pem, arena, path, MAX_KEY_BYTES, err) < 0)
        return error_at(err, section->place,
                        "private_key is neither a key in PEM nor a file that can be read");
    if (jwt_key_load(&(*out)->key, arena, pem, err) == 0)
        return 0;
    err->place = section->place;
    return -1;
}

static double issuer_now(const struct run *run, const struct oauth_client *client)
{
    return client->has_own_clock ? clock_unix() + client->skew : target_clock_now(run);
}

static int add_assertion(struct value *form, struct arena *arena, struct case_context *context,
                         const struct oauth_client *client)
{
    const struct value *id = value_get(client->section, "client_id");
    const struct value *audience = value_get(client->section, "assertion_audience");
    struct value *claims = value_map(arena);
    long long now = (long long)issuer_now(context->run, client);
    struct error err = {0};
    const char *assertion;

    value_set(arena, claims, "iss", value_string(arena, id->text));
    value_set(arena, claims, "sub", value_string(arena, id->text));
    value_set(arena, claims, "aud", audience ? audience : value_get(client->section, "token_url"));
    value_set(arena, claims, "jti", value_string(arena, random_uuid(arena)));
    value_set(arena, claims, "iat", value_integer(arena, now));
    value_set(arena, claims, "exp", value_integer(arena, now + ASSERTION_SECONDS));
    if (jwt_sign(&assertion, arena, client->key, value_text(value_get(client->section, "key_id")), claims,
                 &err) < 0)
        return finding_error(&context->finding, &err);
    secrets_add(context->run->secrets, bytes_of(assertion));
    value_set(arena, form, "client_assertion_type",
              value_string(arena, "urn:ietf:params:oauth:client-assertion-type:jwt-bearer"));
    value_set(arena, form, "client_assertion", value_string(arena, assertion));
    return 0;
}

static const struct value *basic_credentials(struct arena *arena, const struct value *section)
{
    struct buffer pair = buffer_new(arena);

    percent_encode(&pair, value_bytes(value_get(section, "client_id")));
    buffer_add_char(&pair, ':');
    percent_encode(&pair, value_bytes(value_get(section, "client_secret")));
    return value_string(arena, arena_printf(arena, "Basic %s", base64_encode(arena, buffer_bytes(&pair))));
}

static void copy_field(struct arena *arena, struct value *form, const struct value *section, const char *name)
{
    if (value_get(section, name))
        value_set(arena, form, name, value_from_bytes(arena, value_bytes(value_get(section, name))));
}

/* An assertion may be used only once, so each attempt makes its own. */
static int compose(struct exchange *exchange, struct case_context *context, const struct outgoing *outgoing)
{
    const struct oauth_client *client = outgoing->context;
    struct arena *arena = exchange->arena;
    struct value *request = value_map(arena), *form = value_map(arena), *headers = value_map(arena);
    struct outgoing plain = *outgoing;

    value_set(arena, form, "grant_type", value_string(arena, "client_credentials"));
    copy_field(arena, form, client->section, "scope");
    copy_field(arena, form, client->section, "audience");
    if (client->key || client->has_secret_in_body) {
        copy_field(arena, form, client->section, "client_id");
        copy_field(arena, form, client->section, "client_secret");
    } else {
        value_set(arena, headers, "Authorization", basic_credentials(arena, client->section));
    }
    if (client->key && add_assertion(form, arena, context, client) < 0)
        return -1;
    value_set(arena, headers, "Accept", value_string(arena, "application/json"));
    value_set(arena, request, "url", value_get(client->section, "token_url"));
    value_set(arena, request, "headers", headers);
    value_set(arena, request, "form", form);
    plain.request = request;
    return request_compose(exchange, context, &plain);
}

/* A token may come under any name. *count may pass MAX_TOKENS, and those beyond it are not hidden. */
static void hide_tokens(size_t *count, struct run *run, const struct value *tree)
{
    FOR_MEMBERS (member, tree)
        if (!value_is_text(member->key, "scope"))
            hide_tokens(count, run, member->value);
    if (value_is(tree, VALUE_STRING) && tree->count >= SHORTEST_TOKEN && ++*count <= MAX_TOKENS)
        secrets_add(run->secrets, value_bytes(tree));
}

static void hide_grant(struct run *run, struct exchange *grant)
{
    size_t tokens = 0;

    hide_tokens(&tokens, run, exchange_json(grant));
    if (!exchange_json(grant) || tokens > MAX_TOKENS)
        secrets_add(run->secrets, grant->response.body);
}

static int ask(struct exchange **out, struct case_context *context, const struct oauth_client *client)
{
    struct run *run = context->run;
    struct outgoing outgoing = {.role = ROLE_TOKEN,
                                .request = client->section,
                                .intent = intent_new(context->arena, run, (struct subject){0}, NULL),
                                .as = "nobody",
                                .compose = compose,
                                .context = client};

    if (client_send(out, context, &outgoing) < 0)
        return -1;
    bool is_granted = (*out)->status / 100 == 2;

    exchange_hold(*out, is_granted ? run->arena : context->arena);
    exchange_release(*out);
    if (is_granted)
        hide_grant(run, *out);
    secrets_add(run->secrets, value_bytes(value_get(exchange_json(*out), "access_token")));
    run->observe(*out, run->observer);
    return 0;
}

double token_own_lifetime(struct arena *arena, const char *token, double now)
{
    const struct value *claims = jwt_claims(arena, token), *issued = value_get(claims, "iat");

    if (!value_is(value_get(claims, "exp"), VALUE_NUMBER))
        return claims ? INFINITY : NAN;
    return value_double(value_get(claims, "exp")) -
           (value_is(issued, VALUE_NUMBER) ? value_double(issued) : now);
}

double token_time_left(struct arena *arena, const char *token)
{
    const struct value *expiry = value_get(jwt_claims(arena, token), "exp");

    return value_is(expiry, VALUE_NUMBER) ? value_double(expiry) - clock_unix() : NAN;
}

/* True if the refusal shows that the assertion was dated by the wrong clock. */
static bool follow_clock(struct oauth_client *client, struct exchange *response, double assumed_skew)
{
    double date;

    if (!client->key || response->status / 100 != 4 || !response_date(&date, response) ||
        fabs(date - response->finished_unix - assumed_skew) <= CLOCK_SLACK_SECONDS)
        return false;
    client->has_own_clock = true;
    client->skew = date - response->finished_unix;
    return true;
}

int oauth_fetch(struct token *out, struct case_context *context, struct oauth_client *client)
{
    double assumed_skew = issuer_now(context->run, client) - clock_unix();
    struct exchange *response;

    if (ask(&response, context, client) < 0 ||
        (follow_clock(client, response, assumed_skew) && ask(&response, context, client) < 0))
        return -1;
    /* RFC 6749 has every server take HTTP Basic, but many take only the form. */
    if ((response->status == 400 || response->status == 401) && !client->key && !client->has_secret_in_body) {
        client->has_secret_in_body = true;
        if (ask(&response, context, client) < 0)
            return -1;
        client->has_secret_in_body = response->status / 100 == 2;
    }
    const struct value *token = value_get(exchange_json(response), "access_token");
    const struct value *seconds = value_get(exchange_json(response), "expires_in");

    if (response->status / 100 != 2 || !value_is(token, VALUE_STRING) || token->count == 0 ||
        strcspn(token->text, "\r\n") != token->count) {
        finding_cite(&context->finding, response);
        return finding_unsure(&context->finding,
                              "the token endpoint answered %d, with no token that can be used",
                              response->status);
    }
    *out = (struct token){token->text, NAN, response};
    if (value_is_scalar(seconds) && number_is_valid(value_bytes(seconds)))
        out->lifetime = strtod(seconds->text, NULL);
    return 0;
}
