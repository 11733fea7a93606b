#include "sensitive.h"

#include "kontrak/base/kept.h"
#include "kontrak/secrets/learn.h"
#include "kontrak/secrets/names.h"

#include <stdlib.h>
#include <string.h>

struct learner {
    struct arena *arena;
    struct secrets *secrets;
    const struct contract *contract;
    json_t *definitions; /* by name, a list of the places in `values` of each variable that has it */
    struct value *values;
    json_t *followed; /* a set of variables, each with the purpose that it was followed for */
    struct value *rule_words;
};

/* Where in the contract a node is. */
struct context {
    bool is_data, has_names, is_hidden, is_indirect, is_expected;
    const char *header;
};

static bool is_one_of(struct bytes key, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (bytes_equal(key, bytes_of(names[i])))
            return true;
    return false;
}

bool sensitive_key_holds_names(const struct value *key)
{
    static const char *const keys[] = {"vars", "headers", "query",   "json", "form", "multipart",
                                       "env",  "vary",    "failing", "edit", "cases"};

    return is_one_of(value_bytes(key), keys, COUNT_OF(keys));
}

bool sensitive_key_holds_data(const struct value *key)
{
    static const char *const keys[] = {"auth",    "identities", "secrets",  "secret",    "body",      "url",
                                       "command", "equals",     "base_url", "token_url", "public_url"};

    return is_one_of(value_bytes(key), keys, COUNT_OF(keys)) || sensitive_key_holds_names(key);
}

bool sensitive_name_hides(struct bytes name, bool is_parent_hidden)
{
    /* These say what shape a secret must have, and not what it is. */
    static const char *const matchers[] = {"matches", "exists", "gt", "ge", "lt", "le", "schema"};

    if (!is_parent_hidden)
        return name_is_sensitive(name);
    return !name_is_descriptive(name) && !is_one_of(name, matchers, COUNT_OF(matchers));
}

bool sensitive_in_schema(const struct member *member, bool is_parent_sensitive)
{
    static const char *const inheriting[] = {"const", "enum",  "default", "example", "examples",
                                             "items", "allOf", "anyOf",   "oneOf"};
    struct bytes key = value_bytes(member->key);

    return is_one_of(key, inheriting, COUNT_OF(inheriting)) ? is_parent_sensitive : name_is_sensitive(key);
}

bool sensitive_follows_option(const struct value *list, size_t index)
{
    const char *option = index > 0 ? value_text(list->items[index - 1]) : NULL;
    const char *word = value_text(list->items[index]);

    if (!option || !word || *word == '-' || strncmp(option, "--", 2) != 0 || strchr(option, '='))
        return false;
    return name_is_sensitive(bytes_of(option));
}

struct template_parts template_parts_of(struct arena *arena, const struct value *value)
{
    struct template_parts parts = {0};
    struct error ignored;

    if (!value_is_scalar(value) || template_split(&parts, arena, value, &ignored) < 0)
        parts.count = 0;
    return parts;
}

static const char *environment_name(const struct template_part *part)
{
    return strncmp(part->name, "env.", strlen("env.")) == 0 ? part->name + strlen("env.") : NULL;
}

/* PWD is the working folder. */
static bool names_secret(const struct template_part *part)
{
    return part->name && !part->is_call && strcmp(part->name, "env.PWD") != 0 &&
           name_is_sensitive(bytes_of(part->name));
}

bool sensitive_is_mentioned(struct arena *arena, const struct value *written)
{
    struct template_parts parts = template_parts_of(arena, written);

    for (size_t i = 0; i < parts.count; i++)
        if (names_secret(&parts.items[i]))
            return true;
    return false;
}

static void walk(struct learner *learner, const struct value *node, struct context context);

/* What a variable is made from goes wherever the variable does. An identity may have one of the same name. */
static void follow(struct learner *learner, const char *name, struct context context)
{
    const char *purpose = arena_printf(learner->arena, "%s %d %d %s", name, context.is_hidden,
                                       context.is_indirect, context.header ? context.header : "");
    const char *head = arena_copy(learner->arena, name, strcspn(name, "."));
    const json_t *place;
    size_t i;

    if (json_object_get(learner->followed, purpose))
        return;
    json_object_set_new_nocheck(learner->followed, purpose, json_true());
    context.is_data = context.has_names = true;
    json_array_foreach (json_object_get(learner->definitions, head), i, place) {
        const struct value *variables = value_item(learner->values, (size_t)json_integer_value(place));
        const struct value *value = value_get(variables, name);

        walk(learner, value ? value : value_at(variables, name), context);
    }
}

static void learn_value(const struct learner *learner, struct bytes value, struct context context)
{
    if (context.is_hidden)
        (context.is_indirect ? secrets_learn_if_random : secrets_learn)(learner->secrets, value);
}

static void learn_reference(struct learner *learner, const struct template_part *part, struct context context)
{
    const char *variable = environment_name(part), *text = variable ? getenv(variable) : NULL;

    if (names_secret(part)) {
        context.is_hidden = true;
        context.is_indirect = false;
    }
    if (text && context.header)
        secrets_learn_in_header(learner->secrets, context.header, bytes_of(text));
    if (text)
        learn_value(learner, bytes_of(text), context);
    if (!variable && (context.is_hidden || context.header))
        follow(learner, part->name, context);
}

static void learn_scalar(struct learner *learner, const struct value *scalar, struct context context)
{
    struct template_parts parts = template_parts_of(learner->arena, scalar);
    const struct value *filled;
    struct error ignored;

    if (context.is_hidden && !context.header && parts.count > 1 &&
        template_fill(&filled, learner->arena, scalar, &learner->contract->variables, &ignored) == 0)
        learn_value(learner, value_bytes(filled), context);
    context.is_indirect |= parts.count > 1;
    for (size_t i = 0; i < parts.count; i++) {
        if (parts.items[i].name) {
            learn_reference(learner, &parts.items[i], context);
            continue;
        }
        learn_value(learner, parts.items[i].literal, context);
        secrets_learn_text(learner->secrets, parts.items[i].literal);
    }
    if (!context.is_data && parts.count == 1 && !parts.items[0].name)
        value_append(learner->arena, learner->rule_words, scalar);
}

static void learn_headers(struct learner *learner, const struct value *headers, struct context context)
{
    /* A case may give them all at once. */
    if (value_is_scalar(headers)) {
        context.header = "";
        walk(learner, headers, context);
    }
    FOR_MEMBERS (header, headers) {
        struct template_parts parts = template_parts_of(learner->arena, header->value);

        context.header = header->key->text;
        context.is_hidden = false;
        if (parts.count == 1 && !parts.items[0].name)
            secrets_learn_header(learner->secrets, header->key->text, header->value->text);
        else
            context.is_hidden = name_is_sensitive(value_bytes(header->key));
        walk(learner, header->value, context);
    }
}

/* An enum under such a name may as well list kinds or states, so only what looks random is learned. */
static void learn_schema(struct learner *learner, const struct value *node, bool is_sensitive)
{
    if (value_is(node, VALUE_STRING) && (is_sensitive || strstr(node->text, "${")))
        learn_scalar(learner, node,
                     (struct context){.is_data = true, .is_hidden = is_sensitive, .is_indirect = true});
    FOR_ITEMS (item, node)
        learn_schema(learner, item, is_sensitive);
    FOR_MEMBERS (member, node)
        learn_schema(learner, member->value, sensitive_in_schema(member, is_sensitive));
}

static void learn_member(struct learner *learner, const struct value *map, const struct member *member,
                         struct context context)
{
    if (context.has_names) {
        struct bytes name = name_of_member(map, member);
        bool is_hidden = sensitive_name_hides(name, context.is_hidden);

        context.is_indirect = is_hidden && !name_is_sensitive(name);
        context.is_hidden = is_hidden;
        walk(learner, member->value, context);
        return;
    }
    if (value_is_text(member->key, "request_schema") || value_is_text(member->key, "response_schema") ||
        value_is_text(member->key, "schema")) {
        learn_schema(learner, member->value, false);
        return;
    }
    context.is_data |= sensitive_key_holds_data(member->key);
    context.has_names = sensitive_key_holds_names(member->key);
    context.is_expected |= value_is_text(member->key, "expect");
    if (value_is_text(member->key, "headers") && !context.is_expected)
        learn_headers(learner, member->value, context);
    else
        walk(learner, member->value, context);
}

static void walk(struct learner *learner, const struct value *node, struct context context)
{
    if (value_is(node, VALUE_STRING))
        learn_scalar(learner, node, context);
    for (size_t i = 0; value_item(node, i); i++) {
        struct context inner = context;

        inner.is_hidden |= sensitive_follows_option(node, i);
        walk(learner, node->items[i], inner);
    }
    FOR_MEMBERS (member, node)
        learn_member(learner, node, member, context);
}

static void define(struct learner *learner, const struct value *variables)
{
    FOR_MEMBERS (variable, variables) {
        const char *head = arena_copy(learner->arena, variable->key->text, strcspn(variable->key->text, "."));

        if (!json_object_get(learner->definitions, head))
            json_object_set_new_nocheck(learner->definitions, head, json_array());
        json_array_append_new(json_object_get(learner->definitions, head),
                              json_integer((json_int_t)learner->values->count));
    }
    if (variables)
        value_append(learner->arena, learner->values, variables);
}

static void define_cases(struct learner *learner, const struct value *check)
{
    FOR_ITEMS (the_case, value_get(check, "cases")) {
        struct value *variables = value_map(learner->arena);

        value_set(learner->arena, variables, "case", the_case);
        define(learner, variables);
    }
}

void sensitive_learn(struct secrets *secrets, struct arena *arena, const struct contract *contract)
{
    const struct value *identities = value_get(contract->written, "identities");
    const struct value *states = value_at(contract->written, "receiver.states");
    struct learner learner = {arena,
                              secrets,
                              contract,
                              json_kept(arena, json_object()),
                              value_list(arena),
                              json_kept(arena, json_object()),
                              value_list(arena)};

    define(&learner, contract->variables.variables);
    FOR_MEMBERS (identity, identities)
        define(&learner, value_get(identity->value, "vars"));
    FOR_MEMBERS (state, states)
        define(&learner, value_get(state->value, "vars"));
    FOR_ITEMS (check, value_get(contract->written, "checks"))
        define_cases(&learner, check);
    walk(&learner, contract->written, (struct context){0});
    /* A state or an error code is no secret, even if a response has it under a sensitive name. */
    FOR_ITEMS (word, learner.rule_words)
        if (!secrets_found_in(secrets, value_bytes(word)))
            secrets_spare(secrets, bytes_of(""), value_bytes(word));
}
