/* The keywords that look at a value by themselves. */
#include "visit.h"

#include "kontrak/data/json.h"
#include "kontrak/data/number.h"
#include "kontrak/schema/facets.h"

#include <stdint.h>
#include <stdlib.h>

/* `wanted` is written out only if the failure will be shown. */
static bool fail(const struct visit *visit, const struct rule *rule, const char *phrase,
                 const struct value *wanted)
{
    return !visit->is_trial &&
           visit_fail(visit, rule->keyword->name, NULL, "%s%s", phrase, json_text(visit->run->arena, wanted));
}

static bool is_set_in_3_0(const struct visit *visit, const char *keyword)
{
    return visit->schema->resource->document->is_openapi_3_0 &&
           value_is_true(value_get(visit->schema->node, keyword));
}

static bool has_type(const struct value *value, const struct value *type)
{
    FOR_ITEMS (each, type)
        if (has_type(value, each))
            return true;
    return value_is_text(type, value_type_name(value)) ||
           (value->type == VALUE_NUMBER && value_is_text(type, "integer") && number_is_integer(value->text));
}

bool holds_type(const struct visit *visit, const struct rule *rule)
{
    return has_type(visit->value, rule->operand) ||
           (visit->value->type == VALUE_NULL && is_set_in_3_0(visit, "nullable")) ||
           fail(visit, rule, "the type ", rule->operand);
}

bool holds_const(const struct visit *visit, const struct rule *rule)
{
    return value_equal(visit->value, rule->operand) || fail(visit, rule, "", rule->operand);
}

bool holds_enum(const struct visit *visit, const struct rule *rule)
{
    FOR_ITEMS (choice, rule->operand)
        if (!visit_spend(visit, 1) || value_equal(visit->value, choice))
            return true;
    return fail(visit, rule, "one of ", rule->operand);
}

bool holds_multiple_of(const struct visit *visit, const struct rule *rule)
{
    return visit_spend(visit, visit->value->count * rule->operand->count) &&
           (number_is_multiple(visit->value->text, rule->operand->text) ||
            fail(visit, rule, "a multiple of ", rule->operand));
}

static int order_of(const struct visit *visit, const struct rule *rule)
{
    return number_compare(visit->value->text, rule->operand->text);
}

bool holds_exclusive_minimum(const struct visit *visit, const struct rule *rule)
{
    return rule->operand->type == VALUE_BOOLEAN || order_of(visit, rule) > 0 ||
           fail(visit, rule, "more than ", rule->operand);
}

bool holds_exclusive_maximum(const struct visit *visit, const struct rule *rule)
{
    return rule->operand->type == VALUE_BOOLEAN || order_of(visit, rule) < 0 ||
           fail(visit, rule, "less than ", rule->operand);
}

bool holds_minimum(const struct visit *visit, const struct rule *rule)
{
    if (is_set_in_3_0(visit, "exclusiveMinimum"))
        return holds_exclusive_minimum(visit, rule);
    return order_of(visit, rule) >= 0 || fail(visit, rule, "at least ", rule->operand);
}

bool holds_maximum(const struct visit *visit, const struct rule *rule)
{
    if (is_set_in_3_0(visit, "exclusiveMaximum"))
        return holds_exclusive_maximum(visit, rule);
    return order_of(visit, rule) <= 0 || fail(visit, rule, "at most ", rule->operand);
}

static bool holds_size(const struct visit *visit, const struct rule *rule, bool is_minimum)
{
    const struct value *value = visit->value;
    const char *unit = value->type == VALUE_LIST ? "items" : "members";
    double bound = value_double(rule->operand);
    size_t size = value->count;

    if (value->type == VALUE_STRING && visit_spend(visit, size / sizeof size)) {
        unit = "characters";
        for (size_t i = 0; i < value->count; i++)
            size -= (value->text[i] & 0xc0) == 0x80 ? 1 : 0;
    }
    if (is_minimum ? (double)size >= bound : (double)size <= bound)
        return true;
    return !visit->is_trial &&
           visit_fail(visit, rule->keyword->name, arena_printf(visit->run->arena, "%zu", size), "at %s %s %s",
                      is_minimum ? "least" : "most", rule->operand->text, unit);
}

bool holds_min_size(const struct visit *visit, const struct rule *rule)
{
    return holds_size(visit, rule, true);
}

bool holds_max_size(const struct visit *visit, const struct rule *rule)
{
    return holds_size(visit, rule, false);
}

bool holds_pattern(const struct visit *visit, const struct rule *rule)
{
    return visit_search(visit, rule->patterns[0], visit->value) ||
           fail(visit, rule, "a match for ", rule->operand);
}

bool holds_format(const struct visit *visit, const struct rule *rule)
{
    return !rule->format ||
           (visit_search(visit, rule->patterns[0], visit->value) &&
            format_admits(rule->format, visit->value->text)) ||
           fail(visit, rule, "the format ", rule->operand);
}

static uint64_t mix(uint64_t hash, uint64_t more)
{
    hash = (hash ^ more) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 32;
}

/* Equal values have equal hashes. For a number it is made of the digits that no spelling changes. */
static uint64_t hash_of(const struct visit *visit, const struct value *value)
{
    uint64_t hash = value->type + 1;

    visit_spend(visit, 1 + value->count / sizeof hash);
    FOR_ITEMS (item, value)
        hash = mix(hash, hash_of(visit, item));
    FOR_MEMBERS (member, value)
        hash += mix(mix(1, hash_of(visit, member->key)), hash_of(visit, member->value));
    if (value->type == VALUE_NUMBER) {
        for (const char *at = value->text; *at && *at != 'e' && *at != 'E'; at++)
            hash = *at > '0' ? mix(hash, (uint64_t)*at) : hash;
    } else if (value_is_scalar(value)) {
        for (size_t i = 0; i < value->count; i++)
            hash = mix(hash, (unsigned char)value->text[i]);
    }
    return hash;
}

struct hashed_item {
    uint64_t hash;
    size_t index;
};

static int by_hash(const void *left, const void *right)
{
    const struct hashed_item *a = left, *b = right;

    if (a->hash != b->hash)
        return a->hash < b->hash ? -1 : 1;
    return a->index < b->index ? -1 : 1;
}

static bool are_distinct(const struct visit *visit, const struct hashed_item *sorted)
{
    const struct value *list = visit->value;

    for (size_t i = 0; i < list->count; i++) {
        for (size_t j = i + 1; j < list->count && sorted[j].hash == sorted[i].hash; j++) {
            size_t first = sorted[i].index, second = sorted[j].index;

            if (!visit_spend(visit, 1 + list->items[first]->count))
                return false;
            if (value_equal(list->items[first], list->items[second]))
                return !visit->is_trial &&
                       visit_fail(
                           visit, "uniqueItems",
                           arena_printf(visit->run->arena, "the same at [%zu] and [%zu]", first, second),
                           "items that all differ");
        }
    }
    return true;
}

bool holds_unique_items(const struct visit *visit, const struct rule *rule)
{
    const struct value *list = visit->value;

    if (!value_is_true(rule->operand) || list->count < 2)
        return true;

    struct hashed_item *items = must_have(calloc(list->count, sizeof *items));

    for (size_t i = 0; i < list->count; i++)
        items[i] = (struct hashed_item){hash_of(visit, list->items[i]), i};
    qsort(items, list->count, sizeof *items, by_hash);

    bool holds = are_distinct(visit, items);

    free(items);
    return holds;
}

/* The member may be described beside the schema that requires it, as in another branch of an allOf. */
static bool goes_the_other_way(const struct visit *visit, const struct value *name)
{
    enum { WORK_OF_FACET = 32 };
    const struct visit *whole = visit;

    if (visit->run->direction == DIRECTION_NONE)
        return false;
    while (whole->outer && whole->outer->value == visit->value)
        whole = whole->outer;

    struct facets object = {.arena = arena_new()};

    facets_add(&object, whole->schema);

    struct facets member = facets_of_member(&object, value_bytes(name));
    bool does = value_is_true(
        facets_keyword(&member, visit->run->direction == DIRECTION_REQUEST ? "readOnly" : "writeOnly"));

    arena_free(object.arena);
    return visit_spend(visit, WORK_OF_FACET * (object.count + member.count)) && does;
}

bool visit_requires(const struct visit *visit, const struct rule *rule, const struct value *names)
{
    FOR_ITEMS (name, names)
        if (!visit_spend(visit, visit->value->count / 4) ||
            (!value_get_bytes(visit->value, value_bytes(name)) && !goes_the_other_way(visit, name)))
            return visit_fail(visit, rule->keyword->name, "an object without it", "the member \"%s\"",
                              name->text);
    return true;
}

bool holds_required(const struct visit *visit, const struct rule *rule)
{
    return visit_requires(visit, rule, rule->operand);
}
