#include "kontrak/traffic/identity.h"

#include "kontrak/base/encoding.h"
#include "kontrak/traffic/action.h"

#include <string.h>

struct identity {
    const char *name;
    const struct value *auth;
    struct value *headers; /* NULL while it has no token */
    struct gate fetching;
};

struct identities {
    struct identity *items;
    size_t count;
};

static void add_credential(struct target *target, const char *credential)
{
    secrets_add(target->secrets, bytes_of(credential));
    secrets_add(target->credentials, bytes_of(credential));
}

static void set_authorization(struct target *target, struct identity *identity, const char *scheme,
                              const char *credential)
{
    struct arena *arena = target->arena;

    add_credential(target, credential);
    identity->headers = value_map(arena);
    value_set(arena, identity->headers, "Authorization",
              value_string(arena, arena_printf(arena, "%s %s", scheme, credential)));
}

static void use_basic(struct target *target, struct identity *identity, const struct value *basic)
{
    const char *user = value_text(value_get(basic, "user"));
    const char *password = value_text(value_get(basic, "password"));
    const char *pair = arena_printf(target->arena, "%s:%s", user, password);

    /* An API key often goes as the user, with an empty password or a filler such as "X". */
    add_credential(target, strlen(password) > 1 ? password : user);
    set_authorization(target, identity, "Basic", base64_encode(target->arena, bytes_of(pair)));
}

static void use_headers(struct target *target, struct identity *identity, const struct value *headers)
{
    identity->headers = value_clone(target->arena, headers);
    FOR_MEMBERS (header, headers) {
        const char *after_scheme = strchr(header->value->text, ' ');
        bool has_scheme = after_scheme && strcasecmp(header->key->text, "Authorization") == 0;

        add_credential(target, has_scheme ? after_scheme + 1 : header->value->text);
    }
}

static void add_identity(struct target *target, struct identities *identities, const char *name,
                         const struct value *auth)
{
    struct identity identity = {name, auth, NULL, {.capacity = 1}};

    if (value_get(auth, "bearer"))
        set_authorization(target, &identity, "Bearer", value_text(value_get(auth, "bearer")));
    else if (value_get(auth, "basic"))
        use_basic(target, &identity, value_get(auth, "basic"));
    else if (value_get(auth, "header"))
        use_headers(target, &identity, value_get(auth, "header"));
    if (auth)
        ARENA_PUSH(target->arena, identities->items, identities->count, identity);
}

struct identities *identities_new(struct target *target)
{
    struct identities *identities = ARENA_NEW(target->arena, struct identities);

    add_identity(target, identities, NULL, value_get(target->contract, "auth"));
    FOR_MEMBERS (identity, value_get(target->contract, "identities"))
        add_identity(target, identities, identity->key->text, identity->value);
    return identities;
}

static struct identity *find(const struct target *target, const char *name)
{
    for (size_t i = 0; i < target->identities->count; i++) {
        struct identity *identity = &target->identities->items[i];

        if (name && identity->name ? strcmp(name, identity->name) == 0 : name == identity->name)
            return identity;
    }
    return NULL;
}

static int run_token_command(struct identity *identity, struct lane *lane)
{
    struct exchange *exchange;

    if (command_run(&exchange, lane, ROLE_TOKEN, value_get(identity->auth, "command"),
                    lane->target->variables) < 0)
        return -1;
    struct bytes token = exchange->response.body;
    bool is_one_line = token.length > 0 && strcspn(token.data, "\r\n") == token.length;

    if (is_one_line)
        set_authorization(lane->target, identity, "Bearer", token.data);
    exchange_release(exchange);
    return is_one_line ? 0
                       : finding_unsure(&lane->finding, "the auth command must print a token on one line");
}

int identity_authorize(struct exchange *exchange, struct lane *lane, const char *name)
{
    struct identity *identity = find(lane->target, name);

    if (!identity && name && strcmp(name, "nobody") != 0)
        return finding_unsure(&lane->finding, "there is no identity named \"%s\"", name);
    if (!identity)
        return 0;
    gate_enter(&identity->fetching);
    int rc = identity->headers ? 0 : run_token_command(identity, lane);

    gate_leave(&identity->fetching);
    FOR_MEMBERS (header, identity->headers)
        message_set_header(exchange->arena, &exchange->request, header->key->text, header->value->text);
    return rc;
}

const struct value *identity_variables(const struct target *target, const char *name)
{
    const struct identity *identity = name ? find(target, name) : NULL;

    return identity ? value_get(identity->auth, "vars") : NULL;
}

void identities_forget_tokens(struct target *target)
{
    for (size_t i = 0; i < target->identities->count; i++)
        if (value_get(target->identities->items[i].auth, "command"))
            target->identities->items[i].headers = NULL;
}
