#include "rules.h"

#include "dependencies.h"
#include "kontrak/data/jsonpath.h"
#include "kontrak/model/payload.h"
#include "kontrak/sign/signature.h"
#include "shape.h"

#include <string.h>

/* Every text that is shown is searched once for each secret. */
enum { MAX_SECRETS = 200 };

struct ruling {
    struct arena *arena;
    struct error *err;
    const struct scope *variables;
    const struct value *root;
    const char *where;
};

static struct place key_place(const struct value *map, const char *key)
{
    FOR_MEMBERS (member, map)
        if (value_is_text(member->key, key))
            return member->key->place;
    return map->place;
}

static int refuse_key(const struct ruling *ruling, const struct value *map, const char *key, const char *why)
{
    return error_at(ruling->err, key_place(map, key), "%s.%s %s", ruling->where, key, why);
}

/* Refuses each key of the mapping but those in `allowed`, a list that ends in NULL. */
static int allow_only(const struct ruling *ruling, const struct value *map, const char *const *allowed,
                      const char *why)
{
    FOR_MEMBERS (member, map) {
        const char *const *key = allowed;

        while (*key && !value_is_text(member->key, *key))
            key++;
        if (!*key)
            return refuse_key(ruling, map, member->key->text, why);
    }
    return 0;
}

/* `names` is one name, a list or NULL; `known` is a mapping. */
static int check_known(const struct ruling *ruling, const struct value *names, const struct value *known,
                       const char *what)
{
    FOR_ITEMS (name, names)
        if (check_known(ruling, name, known, what) < 0)
            return -1;
    if (!value_is_scalar(names) || value_get(known, names->text))
        return 0;
    return error_at(ruling->err, names->place, "\"%s\" is not %s%s", names->text, what,
                    hint_among(ruling->arena, names->text, known));
}

static int rule_request(const struct ruling *ruling, struct value *request)
{
    static const char *const with_command[] = {"command", "capture", "count", "items",
                                               "value",   "signals", NULL};
    const struct value *identities = value_get(ruling->root, "identities"), *name = value_get(request, "as");

    if (value_get(request, "dependency")) {
        if (allow_only(ruling, request, (const char *const[]){"dependency", NULL},
                       "cannot go with \"dependency\"") < 0)
            return -1;
        return dependencies_check_name(ruling->arena, ruling->root, value_get(request, "dependency"),
                                       ruling->err);
    }
    if (value_get(request, "command"))
        return allow_only(ruling, request, with_command, "belongs to a request, not to a command");
    if (value_get(request, "path") && !value_get(ruling->root, "base_url"))
        return refuse_key(ruling, request, "path", "needs base_url; set that, or give a full url");
    if (!name || value_is_text(name, "nobody") || value_get_bytes(identities, value_bytes(name)))
        return 0;

    struct value *senders = identities ? value_clone(ruling->arena, identities) : value_map(ruling->arena);

    value_set(ruling->arena, senders, "nobody", &value_true);
    return check_known(ruling, name, senders, "one of the identities, or nobody");
}

static int rule_outcome(const struct ruling *ruling, struct value *outcome)
{
    if (value_get(outcome, "code") && !value_at(ruling->root, "errors.code"))
        return refuse_key(ruling, outcome, "code",
                          "needs errors.code, which says where a response has its code");
    return 0;
}

static void add_keys(struct arena *arena, struct value *set, const struct value *names)
{
    FOR_ITEMS (name, names)
        if (!value_get(set, name->text))
            value_add(arena, set, value_string(arena, name->text), name);
}

/* A mapping from each state of the transitions to a node that names it. */
static struct value *linked_states(struct arena *arena, const struct value *lifecycle)
{
    const struct value *transitions = value_get(lifecycle, "transitions");
    struct value *states = value_map(arena);

    FOR_MEMBERS (from, transitions) {
        value_set(arena, states, from->key->text, from->key);
        add_keys(arena, states, from->value);
    }
    return states;
}

/* The same, with the initial states too. */
static struct value *all_states(struct arena *arena, const struct value *lifecycle)
{
    struct value *states = linked_states(arena, lifecycle);

    add_keys(arena, states, value_get(lifecycle, "initial"));
    return states;
}

static int rule_lifecycle(const struct ruling *ruling, struct value *lifecycle)
{
    struct value *states = linked_states(ruling->arena, lifecycle), *final = value_list(ruling->arena);
    const struct value *initial = value_get(lifecycle, "initial"), *declared = value_get(lifecycle, "final");

    /* A resource may be born in a state that it never leaves, so only a near miss is refused. */
    FOR_ITEMS (state, initial)
        if (!value_has_text(declared, state) && *hint_among(ruling->arena, state->text, states) &&
            check_known(ruling, state, states, "a state in transitions") < 0)
            return -1;
    add_keys(ruling->arena, states, initial);
    if (declared)
        return check_known(ruling, declared, states, "a state in initial or transitions");
    FOR_MEMBERS (state, states)
        if (value_count(value_get(value_get(lifecycle, "transitions"), state->key->text)) == 0)
            value_append(ruling->arena, final, state->value);
    value_set(ruling->arena, lifecycle, "final", final);
    return 0;
}

static int check_action_states(const struct ruling *ruling, const struct value *operation)
{
    const struct value *lifecycle = value_get(operation, "lifecycle");
    const struct value *actions = lifecycle ? value_get(operation, "actions") : NULL;
    const struct value *states = all_states(ruling->arena, lifecycle);

    FOR_MEMBERS (action, actions)
        if (check_known(ruling, value_get(action->value, "from"), states, "a state of the lifecycle") < 0 ||
            check_known(ruling, value_get(action->value, "to"), states, "a state of the lifecycle") < 0)
            return -1;
    return 0;
}

static int check_body_edits(const struct ruling *ruling, const struct value *operation)
{
    const struct value *key = value_at(operation, "idempotency.key");
    bool has_fields = payload_fields(value_get(operation, "request")) != NULL;
    const struct jsonpath *path;

    if (!has_fields && value_get(operation, "vary"))
        return refuse_key(ruling, operation, "vary", "needs a request with json, form or multipart");
    if (!value_is_scalar(key) || value_is_text(key, "none"))
        return 0;
    if (!has_fields)
        return refuse_key(ruling, operation, "request",
                          "needs json, form or multipart, since its idempotency key is in the body");
    if (jsonpath_parse(&path, ruling->arena, value_bytes(key), ruling->err) < 0 ||
        !jsonpath_is_singular(path))
        return error_at(ruling->err, key->place, "an idempotency key's JSONPath must name one member");
    return 0;
}

static bool is_given(const struct ruling *ruling, const struct value *operation, const char *variable)
{
    FOR_ITEMS (step, value_get(operation, "setup"))
        if (value_get(value_get(step, "capture"), variable))
            return true;
    return value_get(value_get(operation, "capture"), variable) ||
           value_get(ruling->variables->variables, variable);
}

static int check_version_use(const struct ruling *ruling, const struct value *operation)
{
    static const char *const users[] = {"read", "update", "cleanup", "actions"};

    if (value_get(operation, "version") || is_given(ruling, operation, "version"))
        return 0;
    for (size_t i = 0; i < COUNT_OF(users); i++)
        if (template_mentions(value_get(operation, users[i]), "version"))
            return refuse_key(ruling, operation, users[i],
                              "uses ${version}, so the operation needs \"version\" to say where that is");
    return 0;
}

static void drop_disabled(struct value *section)
{
    if (value_is(value_get(section, "idempotency"), VALUE_BOOLEAN))
        value_remove(section, "idempotency");
    if (value_is(value_get(section, "lifecycle"), VALUE_BOOLEAN))
        value_remove(section, "lifecycle");
}

static int rule_contract(const struct ruling *ruling, struct value *root)
{
    static const char *const holders[] = {"secrets", "identities"};

    for (size_t i = 0; i < COUNT_OF(holders); i++)
        if (value_count(value_get(root, holders[i])) > MAX_SECRETS)
            return error_at(ruling->err, key_place(root, holders[i]), "%s has more than %d entries",
                            holders[i], MAX_SECRETS);
    drop_disabled(root);
    return 0;
}

static int rule_operation(const struct ruling *ruling, struct value *operation)
{
    drop_disabled(operation);
    if (check_body_edits(ruling, operation) < 0 || check_version_use(ruling, operation) < 0)
        return -1;
    return check_action_states(ruling, operation);
}

static int rule_rate_limit(const struct ruling *ruling, struct value *limit)
{
    return check_known(ruling, value_get(limit, "operation"), value_get(ruling->root, "operations"),
                       "one of the operations");
}

static const struct value *complete_state(struct arena *arena, const struct value *given,
                                          const struct value *name)
{
    struct value *state = given ? value_clone(arena, given) : value_map(arena);

    if (!value_get(state, "type"))
        value_set(arena, state, "type", name);
    if (!value_get(state, "stored"))
        value_set(arena, state, "stored", name);
    if (!value_get(state, "vars"))
        value_set(arena, state, "vars", value_map(arena));
    return state;
}

/* A variable that one state gives to the event must be there for each of the others. */
static int check_state_vars(const struct ruling *ruling, const struct value *receiver,
                            const struct value *vars)
{
    const struct value *states = value_get(receiver, "states");

    FOR_MEMBERS (variable, vars) {
        const char *name = variable->key->text;

        if (is_given(ruling, receiver, name) || (!template_mentions(value_get(receiver, "event"), name) &&
                                                 !template_mentions(value_get(receiver, "routes"), name)))
            continue;
        FOR_MEMBERS (state, states)
            if (!value_get(value_get(state->value, "vars"), name))
                return error_at(ruling->err, variable->key->place,
                                "the variable \"%s\" is not set for the state \"%s\"", name,
                                state->key->text);
    }
    return 0;
}

static int check_receiver_operation(const struct ruling *ruling, const struct value *receiver)
{
    const struct value *operations = value_get(ruling->root, "operations"),
                       *name = value_get(receiver, "operation");
    const struct value *lifecycle = value_get(value_get_bytes(operations, value_bytes(name)), "lifecycle");
    const struct value *sequence = value_get(receiver, "sequence");

    if (!name)
        return 0;
    if (check_known(ruling, name, operations, "one of the operations") < 0)
        return -1;
    if (value_get(receiver, "setup"))
        return refuse_key(ruling, receiver, "setup", "cannot go with \"operation\", which is the set-up");
    /* The default sequence names no state. */
    if (!value_is(lifecycle, VALUE_MAP) ||
        (sequence->count == 1 && value_is_text(sequence->items[0], "done")))
        return 0;
    return check_known(ruling, sequence, all_states(ruling->arena, lifecycle),
                       "a state of the operation's lifecycle");
}

static int check_batch(const struct ruling *ruling, const struct value *receiver)
{
    const struct value *where = value_get(receiver, "batch");
    const struct jsonpath *path;

    if (!where)
        return 0;
    if (jsonpath_parse(&path, ruling->arena, value_bytes(where), ruling->err) < 0)
        return -1;

    const struct value *found =
        jsonpath_select(ruling->arena, path, payload_fields(value_get(receiver, "event")));

    if (value_count(found) == 1 && value_is(found->items[0], VALUE_LIST) && found->items[0]->count == 1)
        return 0;
    return refuse_key(ruling, receiver, "batch",
                      "must point at an array in event that has one item, the event");
}

static int rule_receiver(const struct ruling *ruling, struct value *receiver)
{
    const struct value *given = value_get(receiver, "states");
    struct value *states = value_map(ruling->arena);
    const struct signature *signature;

    FOR_ITEMS (name, value_get(receiver, "sequence")) {
        if (value_get(states, name->text))
            return error_at(ruling->err, name->place, "the state \"%s\" is in sequence twice", name->text);
        value_set(ruling->arena, states, name->text,
                  complete_state(ruling->arena, value_get(given, name->text), name));
    }
    value_set(ruling->arena, receiver, "states", states);
    FOR_MEMBERS (state, given)
        if (check_known(ruling, state->key, states, "a state in receiver.sequence") < 0 ||
            check_state_vars(ruling, receiver, value_get(state->value, "vars")) < 0)
            return -1;
    if (rule_request(ruling, receiver) < 0 || check_receiver_operation(ruling, receiver) < 0 ||
        check_batch(ruling, receiver) < 0)
        return -1;
    if (signature_load(&signature, ruling->arena, value_get(receiver, "signature"), ruling->variables,
                       ruling->err) < 0)
        return -1;
    if (!signature_traits(signature).can_sign)
        return refuse_key(ruling, receiver, "signature",
                          "needs a secret to sign events with; a public key can only verify");
    return 0;
}

static int rule_sender(const struct ruling *ruling, struct value *sender)
{
    const struct value *operations = value_get(ruling->root, "operations"),
                       *name = value_get(sender, "operation");
    const struct value *signing = value_get(sender, "signature");
    const struct signature *signature;

    if (check_known(ruling, name, operations, "one of the operations") < 0)
        return -1;

    const struct value *listen = value_get(ruling->root, "listen");
    const char *address = value_text(value_get(listen, "address"));
    const char *port = address ? strrchr(address, ':') : NULL;

    if (value_get(sender, "path") && (!port || strcmp(port, ":0") == 0))
        return refuse_key(ruling, sender, "path",
                          "needs a fixed port: set listen.address, such as 127.0.0.1:8099");
    if (!value_get(sender, "path") && !template_mentions(ruling->root, "callback_url") &&
        !template_mentions(ruling->variables->variables, "callback_url"))
        return refuse_key(ruling, sender, "operation",
                          "cannot reach kontrak: pass ${callback_url} in its request, or in "
                          "sender.subscribe, or set sender.path");
    return signing ? signature_load(&signature, ruling->arena, signing, ruling->variables, ruling->err) : 0;
}

static int check_request_signature(const struct ruling *ruling, const struct value *auth)
{
    const struct signature *signature;

    if (signature_load(&signature, ruling->arena, value_get(auth, "signature"), ruling->variables,
                       ruling->err) < 0)
        return -1;
    if (!signature_traits(signature).can_sign)
        return refuse_key(ruling, auth, "signature",
                          "needs a secret to sign requests with; a public key can only verify");
    if (signature_traits(signature).is_in_body)
        return refuse_key(ruling, auth, "signature",
                          "must go in headers; this scheme puts it in the body, which not every request has");
    return 0;
}

static int rule_auth(const struct ruling *ruling, struct value *auth)
{
    FOR_ITEMS (step, value_at(auth, "login.steps"))
        if (value_get(step, "as"))
            return error_at(ruling->err, key_place(step, "as"),
                            "a step of %s.login takes no \"as\": it goes with that login's own cookies",
                            ruling->where);
    return value_get(auth, "signature") ? check_request_signature(ruling, auth) : 0;
}

static int rule_dependencies(const struct ruling *ruling, struct value *dependencies)
{
    (void)dependencies;
    return dependencies_check(ruling->arena, ruling->root, ruling->err);
}

static int rule_checks(const struct ruling *ruling, struct value *checks)
{
    struct value *ids = value_map(ruling->arena);

    for (size_t i = 0; i < checks->count; i++) {
        struct value *check = value_clone(ruling->arena, checks->items[i]);
        const struct value *id = value_get(check, "id"), *first = value_get(ids, id->text);

        if (first)
            return error_at(ruling->err, id->place, "there is already a check \"%s\", at %s:%u", id->text,
                            first->place.source->path, first->place.line);
        value_set(ruling->arena, ids, id->text, id);
        if (!value_get(check, "title"))
            value_set(ruling->arena, check, "title", id);
        checks->items[i] = check;
    }
    return 0;
}

static const struct {
    const char *name;
    int (*apply)(const struct ruling *ruling, struct value *node);
} rules[] = {
    {"dependencies", rule_dependencies},
    {"request", rule_request},
    {"outcome", rule_outcome},
    {"lifecycle", rule_lifecycle},
    {"operation", rule_operation},
    {"receiver", rule_receiver},
    {"rate_limit", rule_rate_limit},
    {"checks", rule_checks},
    {"contract", rule_contract},
    {"sender", rule_sender},
    {"auth", rule_auth},
};

int rules_apply(const struct conformer *conformer, const struct value *root)
{
    for (size_t i = 0; i < conformer->ruled_count; i++) {
        const struct ruled_node *ruled = &conformer->ruled[i];
        struct ruling ruling = {conformer->arena, conformer->err, &conformer->variables, root, ruled->where};

        for (size_t j = 0; j < COUNT_OF(rules); j++)
            if (strcmp(rules[j].name, ruled->rule) == 0 && rules[j].apply(&ruling, ruled->node) < 0)
                return -1;
    }
    return 0;
}
