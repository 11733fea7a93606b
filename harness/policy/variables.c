/* A result keeps the templates of what the run fills in, so the same text may have meant something else. A
 * partner may set the variables of what is sent, but not those of what is expected. */
#include "parts.h"

#include "kontrak/data/template.h"

#include <string.h>

struct search {
    const struct review *review;
    const struct value *fixed; /* a mapping whose keys are the names that a partner may not set */
};

static void add_rule_names(const struct review *review, struct value *names, const struct value *tree)
{
    if (value_is_scalar(tree))
        layer_add_names(review->arena, names, tree, review->policy->layer);
    FOR_ITEMS (item, tree)
        add_rule_names(review, names, item);
    FOR_MEMBERS (member, tree) {
        add_rule_names(review, names, member->key);
        if (!value_is_text(member->key, "send"))
            add_rule_names(review, names, member->value);
    }
}

static bool steps_mention(const struct value *layer, const char *name)
{
    FOR_MEMBERS (operation, value_get(layer, "operations"))
        if (template_mentions(value_get(operation->value, "invariants"), name))
            return true;
    return template_mentions(value_get(layer, "checks"), name);
}

/* A name that the policy gives no value is one that it leaves to the partner. */
static const struct value *fixed_names(const struct review *review)
{
    const struct value *vars = value_get(review->policy->layer, "vars");
    struct value *used = value_map(review->arena), *fixed = value_map(review->arena);

    for (const struct layer_key *key = review->keys.items; key < review->keys.items + review->keys.count;
         key++)
        if (key_freedom(key) == FREEDOM_NONE || matches_any("checks receiver.states._.stored", key->pattern))
            add_rule_names(review, used, key->set);
    FOR_MEMBERS (name, used) {
        const char *text = name->key->text;
        const char *root = arena_copy(review->arena, text, strcspn(text, "."));
        const struct value *value = value_get(vars, text) ? value_get(vars, text) : value_get(vars, root);

        if (!value || !layer_fill(review->arena, value, review->policy->layer))
            continue;
        value_set(review->arena, fixed, text, &value_true);
        value_set(review->arena, fixed, root, &value_true);
    }
    /* It is what ties a probe to a request. */
    value_set(review->arena, fixed, "ref", &value_true);
    /* In a step, a variable wins over the intent's. */
    if (steps_mention(review->policy->layer, "id"))
        value_set(review->arena, fixed, "id", &value_true);
    if (steps_mention(review->policy->layer, "key"))
        value_set(review->arena, fixed, "key", &value_true);
    return fixed;
}

/* An identity's or a state's variable, and a capture, each take the place of one in `vars`. */
static void find_definitions(const struct search *search, const struct value *found, const struct value *set,
                             const char *where, bool defines)
{
    const struct review *review = search->review;

    for (size_t i = 0; value_item(found, i); i++)
        find_definitions(search, found->items[i], value_item(set, i),
                         arena_printf(review->arena, "%s[%zu]", where, i), false);
    FOR_MEMBERS (member, found) {
        const char *name = member->key->text;
        const char *inner = arena_printf(review->arena, "%.200s%s%.200s", where, *where ? "." : "", name);
        const struct value *own = value_get(set, name);

        if (!defines)
            find_definitions(search, member->value, own, inner, matches_any("vars capture", name));
        else if (value_get(search->fixed, name) && !review_is_same(review, own, member->value))
            review_refuse(review, "%s changes ${%s}, on which a rule of the policy rests", inner, name);
    }
}

void review_variables(const struct review *review)
{
    const struct search search = {review, fixed_names(review)};
    struct value *contract = value_clone(review->arena, review->contract);

    /* What a check captures stays in that check. */
    value_remove(contract, "checks");
    find_definitions(&search, contract, review->policy->layer, "", false);
}
