/* The keywords that put a value, or its parts, before other schemas. */
#include "visit.h"

#include <string.h>

static const struct value *neighbour(const struct visit *visit, const char *keyword)
{
    return value_get(visit->schema->node, keyword);
}

static bool fits_node(const struct visit *visit, const struct value *node, bool is_trial)
{
    return visit_in_place(visit, schema_find(visit->schema->resource, node), is_trial);
}

static bool fail_count(const struct visit *visit, const char *keyword, const char *wanted, size_t count)
{
    return !visit->is_trial &&
           visit_fail(visit, keyword, arena_printf(visit->run->arena, "a fit with %zu", count),
                      "a fit with %s of the alternatives", wanted);
}

/* The outermost resource on the way here that has the dynamic anchor wins. */
static const struct schema *dynamic_referent(const struct visit *visit, const struct rule *rule)
{
    const struct schema *referent = rule->referent;

    for (; visit && visit_spend(visit, 1); visit = visit->outer) {
        const struct resource *resource = visit->schema->resource;

        for (size_t i = 0; i < resource->anchor_count; i++) {
            const struct anchor *anchor = &resource->anchors[i];

            if (anchor->is_dynamic && anchor->schema->state == SCHEMA_READY &&
                strcmp(anchor->name, rule->dynamic_anchor) == 0)
                referent = anchor->schema;
        }
    }
    return referent;
}

bool holds_reference(const struct visit *visit, const struct rule *rule)
{
    return visit_in_place(visit, rule->dynamic_anchor ? dynamic_referent(visit, rule) : rule->referent,
                          false);
}

bool holds_all_of(const struct visit *visit, const struct rule *rule)
{
    FOR_ITEMS (node, rule->operand)
        if (!fits_node(visit, node, false))
            return false;
    return true;
}

bool holds_any_of(const struct visit *visit, const struct rule *rule)
{
    bool holds = false;

    /* Each alternative that fits adds to what is evaluated. */
    FOR_ITEMS (node, rule->operand)
        if ((!holds || visit->evaluated) && fits_node(visit, node, true))
            holds = true;
    return holds || fail_count(visit, "anyOf", "at least 1", 0);
}

bool holds_one_of(const struct visit *visit, const struct rule *rule)
{
    size_t count = 0;

    FOR_ITEMS (node, rule->operand)
        count += fits_node(visit, node, true);
    return count == 1 || fail_count(visit, "oneOf", "exactly 1", count);
}

bool holds_not(const struct visit *visit, const struct rule *rule)
{
    return !fits_node(visit, rule->operand, true) ||
           visit_fail(visit, "not", NULL, "a value that the schema does not rule out");
}

bool holds_if(const struct visit *visit, const struct rule *rule)
{
    const struct value *branch = neighbour(visit, fits_node(visit, rule->operand, true) ? "then" : "else");

    return !branch || fits_node(visit, branch, false);
}

bool holds_dependents(const struct visit *visit, const struct rule *rule)
{
    FOR_MEMBERS (dependent, rule->operand) {
        if (!visit_spend(visit, visit->value->count / 4))
            return false;
        if (value_get_bytes(visit->value, value_bytes(dependent->key)) &&
            !(dependent->value->type == VALUE_LIST ? visit_requires(visit, rule, dependent->value)
                                                   : fits_node(visit, dependent->value, false)))
            return false;
    }
    return true;
}

bool holds_prefix_items(const struct visit *visit, const struct rule *rule)
{
    for (size_t i = 0; i < rule->operand->count && i < visit->value->count; i++)
        if (!visit_part(visit, i, rule->operand->items[i], false))
            return false;
    return true;
}

bool holds_items(const struct visit *visit, const struct rule *rule)
{
    for (size_t i = value_count(neighbour(visit, "prefixItems")); i < visit->value->count; i++)
        if (!visit_part(visit, i, rule->operand, false))
            return false;
    return true;
}

bool holds_contains(const struct visit *visit, const struct rule *rule)
{
    const struct value *min = neighbour(visit, "minContains"), *max = neighbour(visit, "maxContains");
    size_t count = 0;

    for (size_t i = 0; i < visit->value->count; i++)
        count += visit_part(visit, i, rule->operand, true);

    bool has_too_many = max && (double)count > value_double(max);

    if (!has_too_many && (double)count >= (min ? value_double(min) : 1))
        return true;
    if (visit->is_trial)
        return false;

    const char *actual = arena_printf(visit->run->arena, "%zu", count);

    if (has_too_many)
        return visit_fail(visit, "maxContains", actual, "at most %s of the items to fit", max->text);
    return visit_fail(visit, min ? "minContains" : "contains", actual, "at least %s of the items to fit",
                      min ? min->text : "1");
}

static const struct value *key_at(const struct visit *visit, size_t index)
{
    return visit->value->members[index].key;
}

static const struct value *property_at(const struct visit *visit, const struct value *properties,
                                       size_t index)
{
    visit_spend(visit, 1 + value_count(properties) / 4);
    return value_get_bytes(properties, value_bytes(key_at(visit, index)));
}

bool holds_properties(const struct visit *visit, const struct rule *rule)
{
    for (size_t i = 0; i < visit->value->count && !visit->run->gave_up; i++) {
        const struct value *node = property_at(visit, rule->operand, i);

        if (node && !visit_part(visit, i, node, false))
            return false;
    }
    return true;
}

bool holds_pattern_properties(const struct visit *visit, const struct rule *rule)
{
    for (size_t i = 0; i < visit->value->count; i++)
        for (size_t p = 0; p < rule->operand->count; p++)
            if (visit_search(visit, rule->patterns[p], key_at(visit, i)) &&
                !visit_part(visit, i, rule->operand->members[p].value, false))
                return false;
    return true;
}

static bool fits_a_pattern(const struct visit *visit, const struct value *key)
{
    for (size_t r = 0; r < visit->schema->rule_count; r++) {
        const struct rule *rule = &visit->schema->rules[r];

        for (size_t p = 0; rule->keyword->form == FORM_SCHEMA_BY_PATTERN && p < rule->operand->count; p++)
            if (visit_search(visit, rule->patterns[p], key))
                return true;
    }
    return false;
}

bool holds_additional_properties(const struct visit *visit, const struct rule *rule)
{
    const struct value *properties = neighbour(visit, "properties");

    for (size_t i = 0; i < visit->value->count; i++)
        if (!property_at(visit, properties, i) && !fits_a_pattern(visit, key_at(visit, i)) &&
            !visit_part(visit, i, rule->operand, false))
            return false;
    return true;
}

bool holds_property_names(const struct visit *visit, const struct rule *rule)
{
    for (size_t i = 0; i < visit->value->count; i++)
        if (!visit_key(visit, key_at(visit, i), rule->operand))
            return false;
    return true;
}

bool holds_unevaluated(const struct visit *visit, const struct rule *rule)
{
    for (size_t i = 0; i < visit->value->count; i++)
        if (!visit->evaluated[i] && !visit_part(visit, i, rule->operand, false))
            return false;
    return true;
}
