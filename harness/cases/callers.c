/* Requests by callers who have no right to them. A case `writes` by the operation's request, or has the
 * `route` of its read, its update or an action. */
#include "generators.h"

#include "kontrak/data/json.h"

#include <string.h>

struct caller {
    const char *title, *as, *altered;
};

static const struct value *credentials_of(const struct case_input *input, const struct value *request)
{
    const char *name = value_text(value_get(request, "as"));

    return name ? value_get(value_get(input->contract, "identities"), name)
                : value_get(input->contract, "auth");
}

/* It is public on purpose, or brings credentials of its own, which stay whoever sends it. */
static bool needs_no_identity(const struct case_input *input, const struct value *request)
{
    FOR_MEMBERS (header, value_get(request, "headers")) {
        if (strcasecmp(header->key->text, "Authorization") == 0)
            return true;
        FOR_MEMBERS (credential, value_at(input->contract, "auth.header"))
            if (strcasecmp(header->key->text, credential->key->text) == 0)
                return true;
    }
    return value_is_text(value_get(request, "as"), "nobody");
}

/* A token that is fetched shows what it is only in the run. */
static bool may_be_jwt(const struct case_input *input, const struct value *auth)
{
    if (value_get(auth, "bearer") || value_get(auth, "basic") || value_get(auth, "header"))
        return strstr(json_text(input->arena, auth), "eyJ") != NULL;
    return value_get(auth, "oauth2") || value_get(auth, "command") || value_get(auth, "login");
}

static struct value *add_case(struct case_input *input, struct caller caller, const char *route)
{
    struct value *the_case = case_add(input, "%s", caller.title);

    case_set_text(input, the_case, "as", caller.as);
    case_set_text(input, the_case, "altered", caller.altered);
    case_set_text(input, the_case, "route", route);
    case_set(input, the_case, "writes", route ? NULL : &value_true);
    case_set(input, the_case, "reads", NULL);
    case_set(input, the_case, "changes", NULL);
    case_set(input, the_case, "readable", NULL);
    case_set(input, the_case, "from", NULL);
    case_set(input, the_case, "signed", NULL);
    return the_case;
}

static void add_route(struct case_input *input, struct caller caller, const char *route,
                      const struct value *entry)
{
    const struct value *request = value_get(entry, "request") ? value_get(entry, "request") : entry;
    const char *url = value_text(value_get(request, "url"));
    const char *base = value_text(value_get(input->contract, "base_url"));
    const char *name = strchr(route, '.') ? strchr(route, '.') + 1 : route;
    bool is_read = strcmp(route, "read") == 0;

    if (!entry || needs_no_identity(input, request) ||
        (is_read && caller.as && strcmp(caller.as, "read_only") == 0))
        return;
    /* It may be a link that is its own credential, at another origin. */
    if (url && (!base || strncmp(url, base, strlen(base)) != 0) &&
        !(caller.as && strcmp(caller.as, "other_tenant") == 0 && is_read))
        return;
    caller.title = arena_printf(input->arena, "%s %s", name, caller.title);

    struct value *the_case = add_case(input, caller, route);

    case_set(input, the_case, is_read ? "reads" : "changes", &value_true);
    if (value_get(
            credentials_of(input, value_get(request, "as") ? request : value_get(input->section, "request")),
            "signature"))
        case_set(input, the_case, "signed", &value_true);
    if (value_get(input->section, "read")) {
        case_set(input, the_case, "readable", &value_true);
        case_set(input, the_case, "from", value_get(entry, "from"));
    }
}

static void add_routes(struct case_input *input, struct caller caller)
{
    add_route(input, caller, "read", value_get(input->section, "read"));
    add_route(input, caller, "update", value_get(input->section, "update"));
    FOR_MEMBERS (action, value_get(input->section, "actions"))
        add_route(input, caller, arena_printf(input->arena, "actions.%s", action->key->text), action->value);
}

static void cases_impostors(struct case_input *input)
{
    const struct value *request = value_get(input->section, "request"),
                       *auth = credentials_of(input, request);

    cases_none(input, NULL, "the operation's request is public, or brings credentials of its own");
    if (needs_no_identity(input, request))
        return;
    add_case(input, (struct caller){"no credentials", "nobody", NULL}, NULL);
    add_case(input, (struct caller){"credentials altered in the middle", NULL, "middle"}, NULL);
    add_case(input, (struct caller){"credentials altered near the end", NULL, "end"}, NULL);
    add_case(input, (struct caller){"empty credentials", NULL, "empty"}, NULL);
    /* Of several headers, these might alter only one that proves nothing. */
    if (value_count(value_get(auth, "header")) <= 1) {
        add_case(input, (struct caller){"credentials cut short", NULL, "short"}, NULL);
        add_case(input, (struct caller){"credentials with a letter in the other case", NULL, "case"}, NULL);
    }
    if (may_be_jwt(input, auth)) {
        add_case(input, (struct caller){"a JWT with a wrong signature", NULL, "signature"}, NULL);
        add_case(input, (struct caller){"a JWT with alg: none", NULL, "unsigned"}, NULL);
    }
    if (value_get(auth, "signature")) {
        add_case(input, (struct caller){"a signature from a wrong secret", NULL, "wrong-secret"}, NULL);
        add_case(input, (struct caller){"no signature", NULL, "no-signature"}, NULL);
    }
    if (value_at(input->contract, "identities.expired"))
        add_case(input, (struct caller){"expired credentials", "expired", NULL}, NULL);
}

static void cases_strangers(struct case_input *input)
{
    cases_impostors(input);
    cases_none(input, NULL, "the operation's requests are public, or bring credentials of their own");
    add_routes(input, (struct caller){"with no or bad credentials", "nobody", NULL});
}

static void cases_readers(struct case_input *input)
{
    cases_none(input, NULL, "the operation's writes are public, or bring credentials of their own");
    if (!needs_no_identity(input, value_get(input->section, "request")))
        add_case(input, (struct caller){"the request as read_only", "read_only", NULL}, NULL);
    add_routes(input, (struct caller){"as read_only", "read_only", NULL});
}

static void cases_other_tenants(struct case_input *input)
{
    cases_none(input, NULL, "the resource's requests are public, or bring credentials of their own");
    add_routes(input, (struct caller){"as other_tenant", "other_tenant", NULL});
}

/* Every kind of refusal that the auth checks cause, for watchers. Another tenant only reads, since a write
 * might meet a resource of its own. */
static void cases_all_callers(struct case_input *input)
{
    if (value_get(input->contract, "auth")) {
        cases_strangers(input);
        add_routes(input, (struct caller){"with altered credentials", NULL, "middle"});
    }
    if (value_at(input->contract, "identities.read_only"))
        cases_readers(input);
    if (value_at(input->contract, "identities.other_tenant"))
        add_route(input, (struct caller){"as other_tenant", "other_tenant", NULL}, "read",
                  value_get(input->section, "read"));
}

const struct generator callers_generators[] = {
    {"impostors", cases_impostors},         {"strangers", cases_strangers},     {"readers", cases_readers},
    {"other-tenants", cases_other_tenants}, {"all-callers", cases_all_callers}, {0},
};
