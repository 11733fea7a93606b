#include "conceal.h"

#include "kontrak/base/encoding.h"
#include "kontrak/data/form.h"
#include "kontrak/data/json.h"
#include "kontrak/model/exchange.h"
#include "kontrak/model/payload.h"
#include "kontrak/secrets/learn.h"
#include "kontrak/secrets/names.h"
#include "kontrak/secrets/redact.h"
#include "kontrak/sign/signature.h"
#include "sensitive.h"

#include <string.h>

enum { SHORTEST_PASSWORD = 6, SHORTEST_KEY_IN_PATH = 16 };

struct concealer {
    struct arena *arena;
    const struct scope *variables;
    struct secrets *secrets;
    /* Where in the contract the node is. */
    bool is_data, has_names, is_hidden, holds_headers, is_secret_property;
    const char *header;
};

/* A node of the loaded contract, and what the files have in its place. Either may be NULL. */
struct pair {
    const struct value *loaded, *written;
};

static struct pair pair_at(struct pair pair, const char *key)
{
    return (struct pair){value_get(pair.loaded, key), value_get(pair.written, key)};
}

static size_t count_names(struct template_parts parts)
{
    size_t names = 0;

    for (size_t i = 0; i < parts.count; i++)
        names += parts.items[i].name != NULL;
    return names;
}

/* What goes into a secret is secret too. Loading has ruled out a variable that is made from itself. */
static void add_ingredients(struct concealer *concealer, const struct value *written)
{
    struct template_parts parts = template_parts_of(concealer->arena, written);

    if (value_is_scalar(written) && count_names(parts) == 0)
        secrets_add(concealer->secrets, value_bytes(written));
    for (size_t i = 0; i < parts.count; i++) {
        const struct template_part *part = &parts.items[i];

        if (part->name) {
            secrets_add(concealer->secrets,
                        value_bytes(scope_get(concealer->arena, concealer->variables, part->name)));
            add_ingredients(concealer, value_at(concealer->variables->variables, part->name));
        } else if (secret_is_distinctive(part->literal)) {
            secrets_add(concealer->secrets, part->literal);
        }
    }
}

static void add_secret(struct concealer *concealer, struct pair secret)
{
    if (!value_is_scalar(secret.loaded))
        return;
    secrets_add(concealer->secrets, value_bytes(secret.loaded));
    add_ingredients(concealer, secret.written);
}

static void add_signature(struct concealer *concealer, struct pair section)
{
    const struct signature *signature;
    struct error ignored;

    add_secret(concealer, pair_at(section, "secret"));
    if (!section.loaded ||
        signature_load(&signature, concealer->arena, section.loaded, concealer->variables, &ignored) < 0)
        return;
    FOR_ITEMS (secret, signature_secrets(concealer->arena, signature))
        secrets_add(concealer->secrets, value_bytes(secret));
}

/* Who logs in and where to go next, as opposed to the proof. */
static bool is_plain_field(const struct member *field, struct bytes text)
{
    static const char *const words[] = {"user", "mail",  "login", "name", "account", "tenant",
                                        "type", "scope", "realm", "_id",  "Id"};

    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strstr(field->key->text, words[i]))
            return !strcasestr(field->key->text, "pw") && !strcasestr(field->key->text, "key");
    if (text.length < SHORTEST_PASSWORD || *text.data == '/' || strstr(text.data, "://"))
        return true;
    /* Such as a button's label. */
    return strchr(text.data, ' ') && !secret_is_distinctive(text);
}

/* It may as well be a user's name, so it is hidden, and is no finding in a log. */
static void learn_nameless(struct concealer *concealer, const struct value *text, const struct scope *scope)
{
    struct template_parts parts = template_parts_of(concealer->arena, text);

    for (size_t i = 0; i < parts.count; i++)
        if (parts.items[i].name)
            secrets_learn(concealer->secrets,
                          value_bytes(scope_get(concealer->arena, scope, parts.items[i].name)));
}

/* A login's password may have any name, or only a place in a list. */
static void add_login_fields(struct concealer *concealer, const struct value *fields,
                             const struct scope *scope)
{
    FOR_ITEMS (item, fields) {
        add_login_fields(concealer, item, scope);
        learn_nameless(concealer, item, scope);
        if (value_is(item, VALUE_STRING) && !item->is_template)
            secrets_learn(concealer->secrets, value_bytes(item));
    }
    FOR_MEMBERS (field, fields) {
        const struct value *filled;
        struct error ignored;

        add_login_fields(concealer, field->value, scope);
        if (!value_is(field->value, VALUE_STRING) ||
            template_fill(&filled, concealer->arena, field->value, scope, &ignored) < 0)
            continue;
        if (name_is_sensitive(name_of_member(fields, field)) || !is_plain_field(field, value_bytes(filled)))
            add_secret(concealer, (struct pair){filled, field->value});
    }
}

static void add_login_body(struct concealer *concealer, const struct value *body, const struct scope *scope)
{
    const struct value *fields;
    struct error ignored;

    if (!value_is_scalar(body))
        return;
    learn_nameless(concealer, body, scope);
    if (json_read(&fields, concealer->arena, value_bytes(body), &ignored) == 0)
        add_login_fields(concealer, fields, scope);
    else if (!strchr("<{", *body->text))
        add_login_fields(concealer, form_read(concealer->arena, value_bytes(body)), scope);
}

static void add_login_path(struct concealer *concealer, const struct value *path, const struct scope *scope)
{
    struct template_parts parts = template_parts_of(concealer->arena, path);

    for (size_t i = 0; i < parts.count; i++) {
        const char *name = parts.items[i].name;

        if (!name)
            continue;
        struct bytes text = value_bytes(scope_get(concealer->arena, scope, name));

        if (text.length == 0 || *text.data == '/')
            continue;
        if (name_is_sensitive(bytes_of(name)))
            secrets_add(concealer->secrets, text);
        else
            secrets_learn(concealer->secrets, text);
    }
    for (const char *at = path->text; *at; at += strspn(at, "/")) {
        struct bytes segment = {at, strcspn(at, "/")};

        if (segment.length >= SHORTEST_KEY_IN_PATH && !memchr(at, '$', segment.length))
            secrets_learn_if_random(concealer->secrets, segment);
        at += segment.length;
    }
}

/* A key may be a segment of a login's address, or a parameter in it. Its origin is no secret. */
static void add_login_address(struct concealer *concealer, const struct value *step,
                              const struct scope *scope)
{
    const struct value *address = value_get(step, value_get(step, "url") ? "url" : "path");

    if (!value_is(address, VALUE_STRING))
        return;
    const char *query = strchrnul(address->text, '?');
    const char *slashes = memmem(address->text, (size_t)(query - address->text), "://", 3);
    const char *start = slashes ? slashes + 3 : address->text;

    start += strcspn(start, "/?");
    struct value *path =
        value_string(concealer->arena, arena_copy(concealer->arena, start, (size_t)(query - start)));

    path->is_template = address->is_template;
    add_login_path(concealer, path, scope);
    if (!*query)
        return;
    struct value *fields = value_clone(concealer->arena, form_read(concealer->arena, bytes_of(query + 1)));

    for (size_t i = 0; i < fields->count; i++) {
        struct value *field = value_clone(concealer->arena, fields->members[i].value);

        field->is_template = address->is_template && field->type == VALUE_STRING;
        fields->members[i].value = field;
    }
    add_login_fields(concealer, fields, scope);
}

static void add_auth(struct concealer *concealer, struct pair auth)
{
    struct pair basic = pair_at(auth, "basic"), headers = pair_at(auth, "header");
    struct pair oauth2 = pair_at(auth, "oauth2"), key = pair_at(oauth2, "private_key");
    bool has_password = value_bytes(value_get(basic.loaded, "password")).length > 1;

    add_secret(concealer, pair_at(auth, "bearer"));
    add_secret(concealer, pair_at(basic, has_password ? "password" : "user"));
    add_secret(concealer, pair_at(oauth2, "client_secret"));
    add_secret(concealer, pair_at(pair_at(auth, "aws_sigv4"), "secret_key"));
    /* Every request names it, and so may a log. */
    secrets_learn(concealer->secrets, value_bytes(value_at(auth.loaded, "aws_sigv4.access_key")));
    add_signature(concealer, pair_at(auth, "signature"));
    FOR_ITEMS (step, value_at(auth.loaded, "login.steps")) {
        struct scope scope = {concealer->variables, .variables = value_get(auth.loaded, "vars")};

        add_login_fields(concealer, payload_fields(step), &scope);
        add_login_fields(concealer, value_get(step, "query"), &scope);
        add_login_address(concealer, step, &scope);
        add_login_body(concealer, value_get(step, "body"), &scope);
    }
    if (key.loaded && strstr(key.loaded->text, "-----BEGIN"))
        add_secret(concealer, key);
    FOR_MEMBERS (header, headers.loaded) {
        add_secret(concealer, pair_at(headers, header->key->text));
        secrets_add(concealer->secrets, header_credential(header->key->text, header->value->text));
    }
}

/* A user with no password is a token. */
static void add_url_password(struct concealer *concealer, const struct value *url)
{
    const char *slashes = value_is(url, VALUE_STRING) ? strstr(url->text, "://") : NULL;
    const char *user = slashes ? slashes + 3 : "", *end = memrchr(user, '@', strcspn(user, "/?#"));

    if (!end)
        return;

    const char *colon = memchr(user, ':', (size_t)(end - user));
    bool has_password = colon && colon + 1 < end;
    const char *start = has_password ? colon + 1 : user, *stop = has_password || !colon ? end : colon;
    struct value *password =
        value_string(concealer->arena, arena_copy(concealer->arena, start, (size_t)(stop - start)));

    password->is_template = url->is_template;
    add_ingredients(concealer, password);
    if (!password->is_template)
        secrets_add(concealer->secrets, percent_decode(concealer->arena, value_bytes(password)));
}

/* A request keeps its templates, so a credential in one is in what it is made from. */
static void add_request_credentials(struct concealer *concealer, const struct value *tree)
{
    const struct value *headers = value_get(tree, "headers");

    add_url_password(concealer, tree);
    FOR_MEMBERS (header, headers) {
        const char *text = value_text(header->value);
        struct value *credential =
            value_from_bytes(concealer->arena, header_credential(header->key->text, text ? text : ""));

        credential->is_template = header->value->is_template;
        add_ingredients(concealer, credential);
    }
    FOR_ITEMS (item, tree)
        add_request_credentials(concealer, item);
    FOR_MEMBERS (member, tree)
        add_request_credentials(concealer, member->value);
}

static void add_all(struct concealer *concealer, struct pair root)
{
    struct pair listed = pair_at(root, "secrets"), identities = pair_at(root, "identities");

    for (size_t i = 0; i < value_count(listed.loaded); i++)
        add_secret(concealer, (struct pair){listed.loaded->items[i], value_item(listed.written, i)});
    add_request_credentials(concealer, root.loaded);
    add_auth(concealer, pair_at(root, "auth"));
    FOR_MEMBERS (identity, identities.loaded)
        add_auth(concealer, pair_at(identities, identity->key->text));
    add_signature(concealer, pair_at(pair_at(root, "receiver"), "signature"));
    add_signature(concealer, pair_at(pair_at(root, "sender"), "signature"));
}

/* A password such as "1" or "paid" must not take the rules with it, since a verifier compares those. */
static struct bytes redact_text(const struct concealer *concealer, struct bytes text, bool is_data)
{
    if (is_data)
        return secrets_redact(concealer->arena, concealer->secrets, text);
    return secrets_redact_distinctive(concealer->arena, concealer->secrets, text);
}

static struct bytes redact_around_templates(const struct concealer *concealer, struct bytes text)
{
    struct buffer out = buffer_new(concealer->arena);

    for (const char *at = text.data, *end = at + text.length; at < end;) {
        const char *opening = memmem(at, (size_t)(end - at), "${", 2);
        const char *closing = opening ? memchr(opening, '}', (size_t)(end - opening)) : NULL;
        const char *stop = closing ? opening : end;
        struct bytes literal =
            redact_text(concealer, (struct bytes){at, (size_t)(stop - at)}, concealer->is_data);

        buffer_add(&out, literal.data, literal.length);
        at = closing ? closing + 1 : end;
        buffer_add(&out, stop, (size_t)(at - stop));
    }
    return buffer_bytes(&out);
}

static struct bytes redact_scalar(const struct concealer *concealer, const struct value *scalar,
                                  bool was_filled)
{
    struct bytes text = value_bytes(scalar);

    if (count_names(template_parts_of(concealer->arena, scalar)) > 0)
        return redact_around_templates(concealer, text);
    if (concealer->header)
        return secrets_redact_header(concealer->arena, concealer->secrets, concealer->header, text,
                                     text.length);
    if (concealer->is_hidden && text.length > 0)
        return bytes_of("[redacted]");
    return redact_text(concealer, text, concealer->is_data || (was_filled && scalar->type == VALUE_STRING));
}

static const struct value *conceal_scalar(const struct concealer *concealer, struct pair scalar)
{
    if (scalar.loaded->type == VALUE_NULL || scalar.loaded->type == VALUE_BOOLEAN)
        return scalar.loaded;
    bool was_filled = count_names(template_parts_of(concealer->arena, scalar.written)) > 0;
    struct bytes redacted = redact_scalar(concealer, scalar.loaded, was_filled);
    bool holds_secret = !bytes_equal(redacted, value_bytes(scalar.loaded));

    if (was_filled &&
        (holds_secret || (concealer->is_data && sensitive_is_mentioned(concealer->arena, scalar.written))))
        return conceal_scalar(concealer, (struct pair){scalar.written, NULL});
    if (!holds_secret)
        return scalar.loaded;

    struct value *concealed = value_from_bytes(concealer->arena, redacted);

    concealed->is_template = scalar.loaded->is_template;
    return concealed;
}

static struct concealer enter(struct concealer concealer, const struct value *map,
                              const struct member *member)
{
    concealer.header = concealer.holds_headers && value_is_scalar(member->value) ? member->key->text : NULL;
    concealer.holds_headers = !concealer.has_names && value_is_text(member->key, "headers");
    if (concealer.has_names) {
        concealer.is_hidden = sensitive_name_hides(name_of_member(map, member), concealer.is_hidden);
    } else {
        concealer.is_data |= sensitive_key_holds_data(member->key);
        concealer.has_names = sensitive_key_holds_names(member->key);
    }
    return concealer;
}

static struct concealer enter_schema(const struct concealer *outer, const struct member *member)
{
    struct concealer inner = {outer->arena, outer->variables, .secrets = outer->secrets};

    inner.is_secret_property = sensitive_in_schema(member, outer->is_secret_property);
    inner.is_data = inner.is_secret_property;
    inner.is_hidden = inner.is_secret_property && value_is_text(member->key, "const");
    return inner;
}

static const struct value *conceal(const struct concealer *concealer, struct pair node, bool is_schema)
{
    const struct concealer of_keys = {concealer->arena, concealer->variables, .secrets = concealer->secrets};

    if (value_is_scalar(node.loaded))
        return conceal_scalar(concealer, node);

    struct value *copy = value_clone(concealer->arena, node.loaded);

    is_schema |= copy->schema != NULL;
    for (size_t i = 0; copy->type == VALUE_LIST && i < copy->count; i++) {
        struct concealer inner = *concealer;

        inner.is_hidden |= !is_schema && sensitive_follows_option(node.loaded, i);
        copy->items[i] =
            conceal(&inner, (struct pair){copy->items[i], value_item(node.written, i)}, is_schema);
    }
    for (size_t i = 0; copy->type == VALUE_MAP && i < copy->count; i++) {
        struct member *member = &copy->members[i];
        struct concealer inner =
            is_schema ? enter_schema(concealer, member) : enter(*concealer, node.loaded, member);

        member->value = conceal(
            &inner, (struct pair){member->value, value_get(node.written, member->key->text)}, is_schema);
        /* A password such as "user" must not take the format's own keys with it. */
        if (secrets_found_in(concealer->secrets, value_bytes(member->key)))
            member->key = conceal_scalar(&of_keys, (struct pair){member->key, NULL});
    }
    return copy;
}

struct secrets *contract_secrets(struct arena *arena, const struct contract *contract)
{
    struct concealer concealer = {arena, &contract->variables, .secrets = secrets_new(arena)};

    add_all(&concealer, (struct pair){contract->root, contract->written});
    sensitive_learn(concealer.secrets, arena, contract);
    return concealer.secrets;
}

const struct value *conceal_secrets(struct arena *arena, const struct contract *contract,
                                    struct secrets *secrets, const struct value *shown)
{
    struct concealer concealer = {arena, &contract->variables, .secrets = secrets};

    return conceal(&concealer, (struct pair){shown, contract->written}, false);
}
