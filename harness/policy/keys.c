/* The certified contract must have the policy's values, and no softer rule of its own. */
#include "parts.h"

#include "kontrak/base/clock.h"
#include "kontrak/data/json.h"
#include "kontrak/data/template.h"
#include "kontrak/model/exchange.h"
#include "kontrak/secrets/names.h"

#include <string.h>

enum { MAX_SHOWN_BYTES = 120 };

struct comparison {
    const struct review *review;
    const struct value *name;    /* of the member at hand */
    bool is_sent;                /* it is in a request, where it may be a credential */
    const struct value *check;   /* set for its `cases` */
    bool is_secret, is_expected; /* how the steps use the case's value that it is in */
};

/* A result hides a credential, or shows the variable that it came from. */
static bool is_credential(struct comparison comparison, const struct value *wanted, const struct value *found)
{
    if (value_is(found, VALUE_STRING) && strstr(found->text, "[redacted]") &&
        (comparison.is_secret || name_is_sensitive(value_bytes(comparison.name))))
        return !comparison.is_expected;
    if (!comparison.is_sent || value_is_text(comparison.name, "path") || !value_is(found, VALUE_STRING))
        return false;
    if (!strstr(found->text, "[redacted]") && !strstr(found->text, "${env."))
        return false;
    return strstr(wanted->text, "${env.") ||
           header_credential(comparison.name->text, wanted->text).length > 0;
}

static bool is_same_scalar(const struct value *wanted, const struct value *found)
{
    /* A result keeps a fraction's value, and not its digits. */
    if (wanted->type == VALUE_NUMBER && value_is(found, VALUE_NUMBER) && strpbrk(wanted->text, ".eE"))
        return value_double(wanted) == value_double(found);
    return value_has_text(wanted, found);
}

static bool is_same(struct comparison comparison, const struct value *wanted, const struct value *found);

static bool is_expect(struct bytes name)
{
    return bytes_equal(name, bytes_of("expect"));
}

static bool is_used_under(const struct value *tree, const char *variable, bool (*fits)(struct bytes name))
{
    FOR_ITEMS (item, tree)
        if (is_used_under(item, variable, fits))
            return true;
    FOR_MEMBERS (member, tree)
        if (fits(value_bytes(member->key)) ? template_mentions(member->value, variable)
                                           : is_used_under(member->value, variable, fits))
            return true;
    return false;
}

static struct comparison enter(struct comparison outer, const struct value *wanted, const struct value *name)
{
    struct comparison inner = outer;

    inner.name = name;
    inner.is_sent |= value_is_text(name, "send");
    inner.check = value_is_text(name, "cases") && value_get(wanted, "steps") ? wanted : NULL;
    if (outer.check) {
        const char *variable = arena_printf(outer.review->arena, "case.%s", name->text);

        inner.is_secret = is_used_under(outer.check, variable, name_is_sensitive);
        inner.is_expected = is_used_under(outer.check, variable, is_expect);
    }
    return inner;
}

static bool has_same_members(struct comparison comparison, const struct value *wanted,
                             const struct value *found)
{
    FOR_MEMBERS (member, wanted) {
        struct comparison inner = enter(comparison, wanted, member->key);

        if (!is_same(inner, member->value, value_get_bytes(found, value_bytes(member->key))))
            return false;
    }
    return true;
}

static bool is_same(struct comparison comparison, const struct value *wanted, const struct value *found)
{
    const struct review *review = comparison.review;

    if (!wanted || !found)
        return false;
    if (value_is_scalar(wanted)) {
        if (is_same_scalar(wanted, found) || is_credential(comparison, wanted, found))
            return true;
        /* Even in a request, a method or a status is filled in at load. */
        return wanted->is_template &&
               value_equal(layer_fill(review->arena, wanted, review->policy->layer), found);
    }
    if (wanted->type != found->type || wanted->count != found->count)
        return false;
    for (size_t i = 0; value_item(wanted, i); i++)
        if (!is_same(comparison, wanted->items[i], found->items[i]))
            return false;
    return has_same_members(comparison, wanted, found);
}

bool review_is_same(const struct review *review, const struct value *wanted, const struct value *found)
{
    return is_same((struct comparison){.review = review}, wanted, found);
}

static bool is_off(const struct value *value)
{
    return !value || (value->type == VALUE_BOOLEAN && !value_is_true(value));
}

static bool meets(const struct review *review, const struct layer_key *key, const struct value *wanted)
{
    enum freedom freedom = key_freedom(key);
    double found;

    if (is_off(wanted) && is_off(key->found))
        return true;
    /* The path of a log is an address. */
    if (strcmp(key->pattern, "logs") == 0 && value_get(wanted, "file"))
        return !value_get(wanted, "signals") ||
               review_is_same(review, value_get(wanted, "signals"), value_get(key->found, "signals"));
    if (wanted && (freedom == FREEDOM_RAISE || key->is_duration)) {
        if (!value_is_scalar(key->found) || !duration_parse(&found, key->found->text))
            return false;
        return found == value_seconds(wanted) || (freedom == FREEDOM_RAISE && found > value_seconds(wanted));
    }
    return is_same((struct comparison){review, key->name, .is_sent = freedom == FREEDOM_ADD}, wanted,
                   key->found);
}

static const char *shown(struct arena *arena, const struct value *value)
{
    const char *text = value_is_scalar(value) ? value->text : json_text(arena, value);
    int length = MAX_SHOWN_BYTES;

    if (strlen(text) <= MAX_SHOWN_BYTES)
        return text;
    while ((text[length] & 0xc0) == 0x80)
        length--;
    return arena_printf(arena, "%.*s...", length, text);
}

/* The policy's own requests are not shown: they may spell out a credential. */
static const char *difference(struct arena *arena, const struct layer_key *key)
{
    enum freedom freedom = key_freedom(key);
    const char *least = freedom == FREEDOM_RAISE ? "at least " : "";

    if (!key->found)
        return "is in the policy, and not in the certified contract";

    const char *found = shown(arena, key->found);

    if (is_off(key->found) && value_is(key->set ? key->set : key->fallback, VALUE_MAP))
        return "is turned off, and the policy leaves it on";
    if (key->set && freedom == FREEDOM_ADD)
        return arena_printf(arena, "is %s, which is not what the policy has", found);
    if (key->set)
        return arena_printf(arena, "is %s, and the policy has %s%s", found, least, shown(arena, key->set));
    if (key->fallback)
        return arena_printf(arena, "is %s, and the policy leaves it at the default, %s%s", found, least,
                            shown(arena, key->fallback));
    return arena_printf(arena, "is %s, a rule that only the policy may set", found);
}

static bool is_acceptable(const struct review *review, const struct layer_key *key)
{
    enum freedom freedom = key_freedom(key);
    /* An operation inherits one from a policy that says nothing of it. */
    bool is_empty_section = value_is(key->set, VALUE_MAP) && key->set->count == 0 && is_off(key->found);

    if (freedom == FREEDOM_ANY)
        return true;
    if (key->set && !is_empty_section)
        return meets(review, key, key->set);
    if (freedom == FREEDOM_ADD || !key_bears_on_policy(key, review->policy))
        return true;
    return meets(review, key, key->set ? key->set : key->fallback);
}

/* Later files add to these lists. */
static void review_list(const struct review *review, const struct layer_key *key, const char *naming_key)
{
    FOR_ITEMS (wanted, key->set) {
        bool is_there = false;

        FOR_ITEMS (item, key->found) {
            struct value *found = value_clone(review->arena, item);

            /* Loading gives a check a title if it has none. */
            if (found->type == VALUE_MAP && !value_get(wanted, "title"))
                value_remove(found, "title");
            is_there |= review_is_same(review, wanted, found);
        }
        if (!is_there)
            review_refuse(review, "%s lacks the policy's %s, or has it changed", key->where,
                          value_text(value_get(wanted, naming_key)));
    }
}

/* What an operation only inherits is said once, for the top-level section. */
static bool is_inherited(const struct review *review, const struct layer_key *key, const char *text,
                         struct value *said)
{
    const char *keys = key->pattern;

    if (!matches_any("operations._.*", keys)) {
        value_set(review->arena, said, arena_printf(review->arena, "%s %s", keys, text), &value_true);
        return false;
    }
    return value_get(said, arena_printf(review->arena, "%s %s", keys + strlen("operations._."), text));
}

/* A request that sets a header of `auth` brings its own credentials, so it is not tried with bad ones. */
static void review_auth_headers(const struct review *review, const struct layer_key *request)
{
    if (!policy_requires_any(review->policy,
                             "auth.required auth.scope auth.isolation idempotency.replay-auth"))
        return;
    FOR_MEMBERS (header, value_at(review->contract, "auth.header"))
        if (value_get_caseless(value_get(request->set, "headers"), header->key->text) &&
            !value_get_caseless(value_at(review->policy->layer, "auth.header"), header->key->text))
            review_refuse(review, "auth.header has %s, which the policy's %s sets itself", header->key->text,
                          request->where);
}

void review_keys(const struct review *review)
{
    struct value *said = value_map(review->arena);

    for (const struct layer_key *key = review->keys.items; key < review->keys.items + review->keys.count;
         key++) {
        if (matches_any("operations._.*request operations._.read operations._.update", key->pattern))
            review_auth_headers(review, key);
        if (strcmp(key->pattern, "checks") == 0) {
            review_list(review, key, "id");
        } else if (strcmp(key->pattern, "waivers") == 0) {
            review_list(review, key, "check");
        } else if (!is_acceptable(review, key)) {
            const char *text = difference(review->arena, key);

            if (!is_inherited(review, key, text, said))
                review_refuse(review, "%s %s", key->where, text);
        }
    }
}
