/* API keys, and tokens for one OAuth client. They are no secret: the demo holds nothing real, and listens
 * only on loopback. */
#include "parts.h"

#include "kontrak/base/clock.h"
#include "kontrak/base/encoding.h"

#include <event2/keyvalq_struct.h>
#include <string.h>
#include <strings.h>

enum { TOKEN_SECONDS = 300, LONG_TOKEN_SECONDS = 24 * 3600 };

static const char client_id[] = "demo-client", client_secret[] = "demo-secret-e83b16d0";

static const struct grant {
    const char *token;
    enum tenant tenant;
    bool read_only, expired;
} api_keys[] = {
    {.token = "demo-token-main-7f3a9c", .tenant = TENANT_MAIN},
    {.token = "demo-token-other-52be81", .tenant = TENANT_OTHER},
    {.token = "demo-token-reader-0d64e5", .tenant = TENANT_MAIN, .read_only = true},
    {.token = "demo-token-expired-b92a47", .tenant = TENANT_MAIN, .expired = true},
};

/* What follows `scheme` in the Authorization header, or NULL. */
static const char *credentials_of(const struct call *call, const char *scheme)
{
    const char *header = demo_header(call, "Authorization");

    return header && strncasecmp(header, scheme, strlen(scheme)) == 0 ? header + strlen(scheme) : NULL;
}

/* An unknown token's grant has no `token`. */
static struct grant grant_of(const struct call *call, const char *token)
{
    const json_t *expiry = json_object_get(call->demo->tokens, token);

    if (expiry)
        return (struct grant){
            .token = token, .tenant = TENANT_MAIN, .expired = clock_monotonic() >= json_real_value(expiry)};
    for (size_t i = 0; i < COUNT_OF(api_keys); i++)
        if (strcmp(token, api_keys[i].token) == 0)
            return api_keys[i];
    return (struct grant){0};
}

bool demo_authenticate(struct call *call)
{
    const char *token = credentials_of(call, "Bearer ");

    if (!token)
        return false;

    struct grant grant = grant_of(call, token);

    call->tenant = grant.tenant;
    call->read_only = grant.read_only;
    if (!grant.token)
        return faulty(call, FAULT_ANY_TOKEN);
    return !grant.expired || faulty(call, FAULT_EXPIRY_IGNORED);
}

const char *demo_owned(const struct call *call, const char *id)
{
    enum tenant owner = faulty(call, FAULT_SHARED_RESOURCES) ? TENANT_MAIN : call->tenant;

    return arena_printf(call->arena, "%d %s", (int)owner, id);
}

static bool has_field(const struct evkeyvalq *form, const char *name, const char *value)
{
    const char *given = evhttp_find_header(form, name);

    return given && strcmp(given, value) == 0;
}

static bool is_the_client(const struct call *call, const struct evkeyvalq *form)
{
    const char *basic = credentials_of(call, "Basic ");
    const char *pair = arena_printf(call->arena, "%s:%s", client_id, client_secret);

    if (basic)
        return strcmp(basic, base64_encode(call->arena, bytes_of(pair))) == 0;
    return has_field(form, "client_id", client_id) && has_field(form, "client_secret", client_secret);
}

/* RFC 6749 gives these errors a shape of their own. */
static struct response deny(int status, const char *code)
{
    return (struct response){.status = status, .body = json_pack("{s:s}", "error", code)};
}

static struct response respond_to_client(const struct call *call, const struct evkeyvalq *form)
{
    if (!is_the_client(call, form)) {
        demo_add_header(call, "WWW-Authenticate", "Basic realm=\"demo\"");
        return deny(401, "invalid_client");
    }
    if (!has_field(form, "grant_type", "client_credentials"))
        return deny(400, "unsupported_grant_type");

    const char *token = demo_new_id(call, "tok");
    int lifetime = faulty(call, FAULT_LONG_TOKENS) ? LONG_TOKEN_SECONDS : TOKEN_SECONDS;

    table_put(call->demo->tokens, token, json_real(clock_monotonic() + lifetime));
    demo_add_header(call, "Cache-Control", "no-store");
    return (struct response){
        .status = 200,
        .body = json_pack("{s:s, s:s, s:i}", "access_token", token, "token_type", "Bearer", "expires_in",
                          lifetime),
    };
}

struct response demo_issue_token(struct call *call)
{
    struct evkeyvalq form;

    if (evhttp_parse_query_str(arena_copy(call->arena, call->body.data, call->body.length), &form) < 0)
        return deny(400, "invalid_request");

    struct response response = respond_to_client(call, &form);

    evhttp_clear_headers(&form);
    return response;
}
