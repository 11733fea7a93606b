/* The document's security schemes as `auth`. Credentials and token addresses come from the environment. */
#include "signing.h"

#include <string.h>

static const struct value *token_url(struct draft *draft, const char *written)
{
    if (*written == '/' && written[1] != '/')
        return template_of(draft->arena, "${env.API_URL}%s", path_fill(draft->arena, written, NULL));
    return draft_variable(
        draft, "API_TOKEN_URL",
        arena_printf(draft->arena, "your test system's token endpoint; the document has %s", written));
}

/* Those of the first requirement that names the scheme. `endpoint` may be NULL. */
static const struct value *scopes_needed(const struct openapi *api, const struct endpoint *endpoint,
                                         const char *scheme)
{
    if (!endpoint)
        return NULL;
    FOR_ITEMS (requirement, endpoint_security(api, endpoint))
        if (value_get(requirement, scheme))
            return value_get(requirement, scheme);
    return NULL;
}

static const char *scopes_of(struct draft *draft, const char *scheme)
{
    struct value *seen = value_list(draft->arena);
    struct buffer text = buffer_new(draft->arena);

    for (size_t o = 0; o < draft->operation_count; o++) {
        const struct operation *operation = &draft->operations[o];
        const struct endpoint *endpoints[] = {operation->endpoint, operation->reader, operation->remover};

        for (size_t i = 0; i < COUNT_OF(endpoints); i++)
            FOR_ITEMS (scope, scopes_needed(&draft->api, endpoints[i], scheme))
                if (scope->type == VALUE_STRING && !value_has_text(seen, scope))
                    value_append(draft->arena, seen, scope);
    }
    FOR_ITEMS (scope, seen)
        buffer_printf(&text, "%s%s", text.length ? " " : "", scope->text);
    return text.data;
}

static const struct value *client_credentials(struct draft *draft, struct node scheme, const char *name)
{
    struct arena *arena = draft->arena;
    const char *url =
        node_text(scheme, draft->api.is_swagger ? "tokenUrl" : "flows.clientCredentials.tokenUrl");
    struct value *oauth2 = value_pair(arena, "token_url", token_url(draft, url));
    const char *scopes = scopes_of(draft, name);

    value_set(arena, oauth2, "client_id", draft_variable(draft, "API_CLIENT_ID", "the OAuth client's id"));
    value_set(arena, oauth2, "client_secret", draft_variable(draft, "API_CLIENT_SECRET", "its secret"));
    if (*scopes)
        value_set(arena, oauth2, "scope", value_string(arena, scopes));
    return value_pair(arena, "oauth2", oauth2);
}

/* The headers of an API key, or NULL. The first of a requirement is API_KEY. */
static const struct value *api_key(struct draft *draft, struct node scheme, bool is_first)
{
    struct arena *arena = draft->arena;
    const char *name = node_text(scheme, "name"), *in = node_text(scheme, "in");

    if (strcmp(node_text(scheme, "type"), "apiKey") != 0 || !words_have("header cookie", in) ||
        !text_is_header_name(name))
        return NULL;
    const char *variable = is_first ? "API_KEY" : arena_printf(arena, "API_KEY_%s", words_upper(arena, name));
    const char *meaning = arena_printf(arena, "the %s %s", in, name);

    if (strcmp(in, "header") == 0)
        return value_pair(arena, name, draft_variable(draft, variable, meaning));
    return value_pair(arena, "Cookie",
                      template_of(arena, "%s=%s", name, draft_secret(draft, variable, meaning)->text));
}

/* For a scheme that uses the Authorization header; else NULL. */
static const struct value *authorization(struct draft *draft, struct node scheme, const char *name)
{
    const char *type = node_text(scheme, "type"),
               *http = strcmp(type, "http") == 0 ? node_text(scheme, "scheme") : "";

    if (value_at(scheme.value, "flows.clientCredentials") ||
        strcmp(node_text(scheme, "flow"), "application") == 0)
        return client_credentials(draft, scheme, name);
    if (strcasecmp(http, "bearer") == 0 || words_have("oauth2 openIdConnect", type))
        return value_pair(
            draft->arena, "bearer",
            draft_variable(draft, "API_TOKEN",
                           *http ? "a bearer token" : "an OAuth access token, which you get yourself"));
    if (strcasecmp(http, "basic") != 0 && strcmp(type, "basic") != 0)
        return NULL;
    struct value *basic =
        value_pair(draft->arena, "user", draft_variable(draft, "API_USER", "the user name"));

    value_set(draft->arena, basic, "password", draft_variable(draft, "API_PASSWORD", "the password"));
    return value_pair(draft->arena, "basic", basic);
}

static const struct value *aws_credentials(struct draft *draft)
{
    const char *service = node_text(draft->api.root, "info.x-serviceName");
    const struct value *access_key = draft_variable(draft, "AWS_ACCESS_KEY_ID", "the access key's id");
    const struct value *secret_key = draft_variable(draft, "AWS_SECRET_ACCESS_KEY", "the secret access key");

    if (!text_is_header_name(service))
        service = "execute-api";
    return sigv4_auth(draft->arena, access_key, secret_key,
                      draft_variable(draft, "AWS_REGION", MEANING_OF_AWS_REGION),
                      value_string(draft->arena, service));
}

static bool is_met_by_signing(struct draft *draft, struct node scheme, enum signing signing)
{
    bool is_http = strcmp(node_text(scheme, "type"), "http") == 0;

    return signing_writes(draft->arena, signing, is_http ? "Authorization" : node_text(scheme, "name"));
}

/* As a header parameter, and not as a security scheme. */
static bool documents_token(struct draft *draft)
{
    struct nodes parameters = endpoint_parameters(&draft->api, draft->operations[0].endpoint);

    for (size_t i = 0; i < parameters.count; i++)
        if (strcasecmp(node_text(parameters.items[i], "name"), "Authorization") == 0)
            return true;
    return false;
}

/* A requirement names schemes that must all be met. False if one of them cannot be. */
static bool write_requirement(struct draft *draft, const struct value *requirement, enum signing signing)
{
    struct value *headers = value_map(draft->arena);
    const struct value *auth = signing == SIGNING_AWS ? aws_credentials(draft) : NULL;

    FOR_MEMBERS (member, requirement) {
        struct node scheme = node_get(&draft->api, security_schemes(&draft->api), member->key->text);

        if (is_met_by_signing(draft, scheme, signing))
            continue;
        if (!auth && requirement->count == 1 && strcmp(node_text(scheme, "in"), "cookie") == 0 &&
            (auth = login_auth(draft)))
            continue;
        const struct member *key = value_first_member(api_key(draft, scheme, headers->count == 0));

        if (key)
            value_set(draft->arena, headers, key->key->text, key->value);
        else if (auth || !(auth = authorization(draft, scheme, member->key->text)))
            return false;
    }
    if (!auth && headers->count > 0) {
        auth = value_pair(draft->arena, "header", headers);
        headers = value_map(draft->arena);
    }
    if (!auth && signing == SIGNING_SNAP_BI && documents_token(draft))
        auth = value_pair(draft->arena, "bearer", draft_variable(draft, "API_TOKEN", "a bearer token"));
    if (!(auth = auth_with_signature(draft, auth, signing, NULL)))
        return false;
    write_signing_note(&draft->writer, auth);
    yaml_writer_entry(&draft->writer, "auth", auth);
    yaml_writer_entry(&draft->writer, "headers", headers->count > 0 ? headers : NULL);
    FOR_MEMBERS (header, headers)
        value_append(draft->arena, draft->secrets, header->value);
    return true;
}

/* Generators write "all of these" as a list of choices. One that is a secret with no key cannot be a choice.
 */
static const struct value *joined_if_split(struct draft *draft, const struct value *requirements)
{
    struct value *all = value_map(draft->arena), *joined = value_list(draft->arena);
    bool has_key = false, has_secret = false;

    FOR_ITEMS (requirement, requirements) {
        if (value_count(requirement) != 1 || requirement->type != VALUE_MAP)
            return requirements;
        const struct member *only = value_first_member(requirement);
        struct node scheme = node_get(&draft->api, security_schemes(&draft->api), only->key->text);
        const char *last = words_last(draft->arena, node_text(scheme, "name"));

        has_key = has_key || strcmp(last, "key") == 0;
        has_secret = has_secret || strcmp(last, "secret") == 0;
        value_add(draft->arena, all, only->key, only->value);
    }
    if (!has_key || !has_secret)
        return requirements;
    value_append(draft->arena, joined, all);
    FOR_ITEMS (requirement, requirements)
        value_append(draft->arena, joined, requirement);
    return joined;
}

/* A document that defines schemes and never says where they apply most likely means everywhere. */
static const struct value *requirements_of(struct draft *draft)
{
    struct value *implied = value_list(draft->arena);

    for (size_t i = 0; i < draft->operation_count; i++)
        if (endpoint_security(&draft->api, draft->operations[i].endpoint))
            return endpoint_security(&draft->api, draft->operations[i].endpoint);
    FOR_MEMBERS (scheme, security_schemes(&draft->api).value)
        value_append(draft->arena, implied, value_pair(draft->arena, scheme->key->text, &value_null));
    return implied;
}

void write_auth(struct draft *draft)
{
    const struct value *requirements = requirements_of(draft),
                       *stub = tree_of(draft->arena, "{bearer: '${env.API_TOKEN}'}");
    const struct endpoint *public = NULL;
    bool has_secured = false;
    enum signing signing = signing_of(&draft->api, draft->operations[0].endpoint);

    for (size_t i = 0; i < draft->operation_count; i++) {
        if (endpoint_is_public(&draft->api, draft->operations[i].endpoint))
        public = draft->operations[i].endpoint;
        else has_secured = true;
    }
    if (!has_secured || requirements->count == 0) {
        if (write_requirement(draft, NULL, signing))
            return;
        yaml_writer_stub(&draft->writer,
                         "The document asks for no credentials here. If the API does, give them like this.",
                         "auth", stub);
        return;
    }
    if (public)
        yaml_writer_comment(
            &draft->writer,
            "%s needs no credentials, so auth.required may fail on it. If so, audit it apart.", public->name);
    FOR_ITEMS (requirement, joined_if_split(draft, requirements))
        if (write_requirement(draft, requirement, signing))
            return;

    const struct member *first = value_first_member(requirements->items[0]);
    const struct error *fault = openapi_take_fault(&draft->api);

    if (fault)
        yaml_writer_comment(&draft->writer, "A security scheme does not load: %s", fault->cause);
    yaml_writer_stub(
        &draft->writer,
        arena_printf(
            draft->arena,
            "The scheme %s could not be drafted. Give its credentials here, under tls, or in each query.",
            first ? first->key->text : ""),
        "auth", stub);
}
