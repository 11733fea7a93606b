#include "signing.h"

#include <string.h>

static bool has_header(struct arena *arena, const struct value *headers, const char *folded)
{
    FOR_MEMBERS (header, headers)
        if (strcmp(words_folded(arena, header->key->text), folded) == 0)
            return true;
    return false;
}

enum signing signing_by_headers(struct arena *arena, const struct value *headers)
{
    if (has_header(arena, headers, "signatureinput"))
        return SIGNING_RFC9421;
    if (has_header(arena, headers, "xsignature") && has_header(arena, headers, "xpartnerid") &&
        has_header(arena, headers, "xexternalid"))
        return SIGNING_SNAP_BI;
    return SIGNING_NONE;
}

enum signing signing_of(struct openapi *api, const struct endpoint *endpoint)
{
    struct nodes parameters = endpoint_parameters(api, endpoint);
    struct value *headers = value_map(api->arena);

    for (size_t i = 0; i < parameters.count; i++)
        if (strcmp(node_text(parameters.items[i], "in"), "header") == 0)
            value_add(api->arena, headers, value_string(api->arena, node_text(parameters.items[i], "name")),
                      &value_null);
    FOR_MEMBERS (required, value_item(endpoint_security(api, endpoint), 0)) {
        struct node scheme = node_get(api, security_schemes(api), required->key->text);

        if (strcasecmp(node_text(scheme, "x-amazon-apigateway-authtype"), "awsSigv4") == 0 ||
            strcasecmp(node_text(scheme, "scheme"), "AWS4-HMAC-SHA256") == 0)
            return SIGNING_AWS;
        value_add(api->arena, headers, value_string(api->arena, node_text(scheme, "name")), &value_null);
    }
    return signing_by_headers(api->arena, headers);
}

bool signing_writes(struct arena *arena, enum signing signing, const char *header)
{
    static const char *const headers[] = {
        [SIGNING_NONE] = "",
        [SIGNING_AWS] = "authorization xamzdate xamzcontentsha256",
        [SIGNING_RFC9421] = "signature signatureinput contentdigest",
        [SIGNING_SNAP_BI] = "xsignature xtimestamp",
    };

    return signing != SIGNING_NONE && words_have(headers[signing], words_folded(arena, header));
}

const struct value *sigv4_auth(struct arena *arena, const struct value *access_key,
                               const struct value *secret_key, const struct value *region,
                               const struct value *service)
{
    struct value *section = value_pair(arena, "access_key", access_key);

    value_set(arena, section, "secret_key", secret_key);
    value_set(arena, section, "region", region);
    value_set(arena, section, "service", service);
    return value_pair(arena, "aws_sigv4", section);
}

static const struct value *rfc9421_signature(struct draft *draft, const char *algorithm)
{
    struct arena *arena = draft->arena;
    struct value *section = value_pair(arena, "scheme", value_string(arena, "rfc9421"));

    if (algorithm && strcmp(algorithm, "rsa-v1_5-sha256") == 0)
        algorithm = "rsa-sha256";
    if (!algorithm || !words_have("ed25519 ecdsa-p256-sha256 rsa-sha256", algorithm))
        algorithm = "hmac-sha256";
    value_set(arena, section, "algorithm", value_string(arena, algorithm));
    value_set(arena, section, "key_id",
              draft_variable(draft, "API_KEY_ID", "the name under which the API knows your signing key"));
    value_set(arena, section, "secret",
              draft_variable(draft, "API_SIGNING_KEY", "the shared secret, or the file of your private key"));
    return section;
}

/* With a token the client's secret signs, and with none its private key. */
static const struct value *snap_bi_signature(struct draft *draft, bool has_token)
{
    struct arena *arena = draft->arena;
    const char *scheme = has_token ? "snap-bi" : "snap-bi-rsa";
    const char *meaning = has_token ? "your client secret" : "the file of your private key";
    struct value *section = value_pair(arena, "scheme", value_string(arena, scheme));

    value_set(arena, section, "secret", draft_variable(draft, "API_SIGNING_KEY", meaning));
    return section;
}

const struct value *auth_with_signature(struct draft *draft, const struct value *auth, enum signing signing,
                                        const char *algorithm)
{
    bool has_token = value_get(auth, "bearer") || value_get(auth, "oauth2");

    if (signing != SIGNING_RFC9421 && signing != SIGNING_SNAP_BI)
        return auth;
    struct value *both = auth ? value_clone(draft->arena, auth) : value_map(draft->arena);

    if (signing == SIGNING_RFC9421)
        value_set(draft->arena, both, "signature", rfc9421_signature(draft, algorithm));
    else
        value_set(draft->arena, both, "signature", snap_bi_signature(draft, has_token));
    return both;
}

void write_signing_note(struct yaml_writer *writer, const struct value *auth)
{
    if (value_is_text(value_at(auth, "signature.scheme"), "rfc9421"))
        yaml_writer_comment(writer,
                            "Check the algorithm. The signature covers the method, the target URI and "
                            "Content-Digest.");
}
