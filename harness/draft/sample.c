/* Builds a value from a schema: it tries what the schema offers and each of its branches until one fits. */
#include "sample.h"

#include "kontrak/draft/words.h"

#include <string.h>

enum {
    MAX_DEPTH = 24,
    MAX_TURNS = 16,
    MAX_GATHERED = 128,
    MAX_WORK = 20000, /* a unit for each value tried, and for each BYTES_PER_UNIT of its text */
    MAX_COPY_WORK = 2000,
    BYTES_PER_UNIT = 32,
    MAX_OPTIONAL_MEMBERS = 8,
};

/* One value to make. */
struct order {
    const struct order *parent;
    struct facets schemas; /* as they were written, with no branch chosen */
    const char *name;
    size_t depth, serial;
    size_t *work;
};

/* The schemas that apply once a branch of each anyOf and oneOf is chosen. */
struct choice {
    struct facets facets;
    size_t turn; /* a digit for each set of branches; what is left over says that all were tried */
    const char *tag_name, *tag;
};

static bool spend(size_t *work, const struct value *value)
{
    size_t cost = 1 + value_bytes(value).length / BYTES_PER_UNIT;

    *work = *work > cost ? *work - cost : 0;
    return *work > 0;
}

static const struct value *copy(struct arena *arena, const struct value *value, size_t depth, size_t *work)
{
    if (!spend(work, value) || depth > MAX_DEPTH)
        return NULL;
    struct value *twin = value_clone(arena, value);

    twin->is_template = false;
    for (size_t i = 0; twin->type == VALUE_LIST && i < twin->count; i++)
        if (!(twin->items[i] = copy(arena, twin->items[i], depth + 1, work)))
            return NULL;
    for (size_t i = 0; twin->type == VALUE_MAP && i < twin->count; i++)
        if (!(twin->members[i].key = copy(arena, twin->members[i].key, depth, work)) ||
            !(twin->members[i].value = copy(arena, twin->members[i].value, depth + 1, work)))
            return NULL;
    return twin;
}

const struct value *sample_copy(struct arena *arena, const struct value *example)
{
    return example ? copy(arena, example, 0, &(size_t){MAX_COPY_WORK}) : NULL;
}

bool sample_fits(struct arena *arena, const struct schema *schema, const struct value *value)
{
    struct violation unused;

    return value && (!schema || schema_validate(&unused, arena, schema, value) == MATCH_YES);
}

bool sample_suits(const struct facets *facets, const struct value *value)
{
    return facets->count == 0 || sample_fits(facets->arena, facets->items[0], value);
}

static void push(struct facets *facets, const struct schema *schema)
{
    if (schema)
        ARENA_PUSH(facets->arena, facets->items, facets->count, schema);
}

static void note_tag(struct choice *choice, const struct value *discriminator, const struct value *branch)
{
    const char *reference = value_text(value_get(branch, "$ref"));

    if (!discriminator || !reference || !strchr(reference, '/'))
        return;
    choice->tag_name = value_text(value_get(discriminator, "propertyName"));
    choice->tag = strrchr(reference, '/') + 1;
    FOR_MEMBERS (mapped, value_get(discriminator, "mapping"))
        if (value_is_text(mapped->value, reference))
            choice->tag = mapped->key->text;
}

static void gather(struct choice *choice, const struct schema *schema)
{
    static const char *const alternatives[] = {"oneOf", "anyOf"};

    if (!schema || choice->facets.count == MAX_GATHERED)
        return;
    const struct value *keywords = schema_keywords(schema);

    push(&choice->facets, schema);
    gather(choice, schema_referent(schema));
    FOR_ITEMS (part, value_get(keywords, "allOf"))
        gather(choice, schema_child(schema, part));
    for (size_t i = 0; i < COUNT_OF(alternatives); i++) {
        const struct value *branches = value_get(keywords, alternatives[i]);

        if (!value_item(branches, 0))
            continue;
        const struct value *branch = branches->items[choice->turn % branches->count];

        choice->turn /= branches->count;
        note_tag(choice, value_get(keywords, "discriminator"), branch);
        gather(choice, schema_child(schema, branch));
    }
}

static const struct value *make(const struct order *order);

static struct order order_below(const struct order *order, const char *name, size_t serial)
{
    return (struct order){order,      {.arena = order->schemas.arena}, name, order->depth + 1, serial,
                          order->work};
}

static void push_child(struct order *order, const struct schema *parent, const struct value *node)
{
    push(&order->schemas, node ? schema_child(parent, node) : NULL);
}

static bool add_member(struct value *object, const struct order *order, const struct choice *choice,
                       const struct value *name)
{
    struct arena *arena = order->schemas.arena;
    struct order member = order_below(order, name->text, order->serial);

    if (value_get_bytes(object, value_bytes(name)))
        return true;
    for (size_t i = 0; i < choice->facets.count; i++) {
        const struct value *keywords = schema_keywords(choice->facets.items[i]);
        const struct value *named = value_get_bytes(value_get(keywords, "properties"), value_bytes(name));

        push_child(&member, choice->facets.items[i],
                   named ? named : value_get(keywords, "additionalProperties"));
    }
    const struct value *tag =
        choice->tag_name && value_is_text(name, choice->tag_name) ? value_string(arena, choice->tag) : NULL;
    const struct value *value =
        sample_fits(arena, member.schemas.count ? member.schemas.items[0] : NULL, tag) ? tag : make(&member);

    if (value)
        value_add(arena, object, value_from_bytes(arena, value_bytes(name)), value);
    return value;
}

/* Where nothing is required, the document may just not have said so, and an empty body would be refused. But
 * a made-up value is refused more often than a missing one. So it gets only what the document has an example
 * for, an amount, or the one member that wraps the rest. */
static bool is_worth_adding(const struct order *order, const struct choice *choice, const struct value *name)
{
    struct facets member = facets_of_member(&choice->facets, value_bytes(name));
    const char *folded = words_folded(member.arena, name->text);

    if (value_is_true(facets_keyword(&member, "readOnly")) ||
        value_is_true(facets_keyword(&member, "deprecated")) ||
        words_have("id at status", words_last(member.arena, name->text)))
        return false;
    if (order->depth == 0 && facets_keyword(&member, "properties") &&
        facets_names(&choice->facets, "properties")->count == 1)
        return true;
    return facets_keyword(&member, "example") || facets_keyword(&member, "examples") ||
           words_have("amount amountmoney price quantity currency currencycode", folded) ||
           (strcmp(folded, "value") == 0 && is_amount_name(member.arena, order->name));
}

static const struct value *make_object(const struct order *order, const struct choice *choice,
                                       bool is_generous)
{
    struct arena *arena = order->schemas.arena;
    const struct value *required = facets_names(&choice->facets, "required");
    size_t least = value_size(facets_keyword(&choice->facets, "minProperties"));
    struct value *object = value_map(arena);

    FOR_ITEMS (name, required)
        if (!add_member(object, order, choice, name))
            return NULL;
    FOR_MEMBERS (dependent, facets_keyword(&choice->facets, "dependentRequired"))
        FOR_ITEMS (name, value_get(object, dependent->key->text) ? dependent->value : NULL)
            if (value_is_scalar(name))
                add_member(object, order, choice, name);
    FOR_ITEMS (name, facets_names(&choice->facets, "properties"))
        if (object->count < least ||
            (is_generous && required->count == 0 && object->count < MAX_OPTIONAL_MEMBERS &&
             is_worth_adding(order, choice, name)))
            add_member(object, order, choice, name);
    while (object->count < least && spend(order->work, object))
        add_member(object, order, choice,
                   value_string(arena, arena_printf(arena, "key%zu", *order->work % 1000)));
    return object;
}

static const struct value *make_list(const struct order *order, const struct facets *facets)
{
    struct value *list = value_list(facets->arena);
    size_t least = value_size(facets_keyword(facets, "minItems"));

    while (list->count < least || list->count == 0) {
        struct order item = order_below(order, order->name, order->serial + list->count);

        for (size_t i = 0; i < facets->count; i++) {
            const struct value *keywords = schema_keywords(facets->items[i]);
            const struct value *placed = value_item(value_get(keywords, "prefixItems"), list->count);

            push_child(&item, facets->items[i], placed ? placed : value_get(keywords, "items"));
            push_child(&item, facets->items[i], list->count == 0 ? value_get(keywords, "contains") : NULL);
        }
        const struct value *value = make(&item);

        if (!value)
            return list->count < least ? NULL : list;
        value_append(facets->arena, list, value);
    }
    return list;
}

static const char *type_of(const struct facets *facets)
{
    static const char *const signs[][2] = {
        {"properties", "object"}, {"required", "object"},   {"additionalProperties", "object"},
        {"items", "array"},       {"prefixItems", "array"}, {"minimum", "number"},
        {"maximum", "number"}};
    const struct value *type = facets_keyword(facets, "type");

    FOR_ITEMS (one, type)
        if (value_is_scalar(one) && !value_is_text(one, "null"))
            return one->text;
    for (size_t i = 0; !type && i < COUNT_OF(signs); i++)
        if (facets_keyword(facets, signs[i][0]))
            return signs[i][1];
    return value_is_scalar(type) ? type->text : "string";
}

static void offer(struct value *candidates, struct arena *arena, const struct value *value)
{
    if (value && value->type != VALUE_NULL)
        value_append(arena, candidates, value);
}

static const struct value *given_values(const struct order *order, const struct facets *facets)
{
    const struct value *fallback = facets_keyword(facets, "default"),
                       *members = facets_keyword(facets, "enum");
    struct value *given = value_list(facets->arena);

    offer(given, facets->arena, facets_keyword(facets, "const"));
    if (order->serial == 0 || !members) {
        offer(given, facets->arena, order->serial == 0 ? facets_keyword(facets, "example") : NULL);
        offer(given, facets->arena, value_item(facets_keyword(facets, "examples"), order->serial));
        offer(given, facets->arena, order->serial == 0 && fallback && fallback->count > 0 ? fallback : NULL);
    }
    for (size_t i = 0; members && i < value_count(members) && i < MAX_TURNS; i++)
        offer(given, facets->arena, value_item(members, (order->serial + i) % members->count));
    return given;
}

static const struct value *made_values(const struct order *order, const struct choice *choice)
{
    const struct facets *facets = &choice->facets;
    struct value *made = value_list(facets->arena);
    const char *type = type_of(facets);

    if (strcmp(type, "string") == 0)
        return sample_strings(facets, order->name, order->serial);
    if (words_have("integer number", type))
        return sample_numbers(facets, order->name, order->serial);
    if (strcmp(type, "boolean") == 0)
        offer(made, facets->arena, order->serial % 2 ? &value_true : &value_false);
    if (strcmp(type, "array") == 0) {
        offer(made, facets->arena, make_list(order, facets));
        offer(made, facets->arena, value_list(facets->arena));
    }
    if (strcmp(type, "object") == 0) {
        offer(made, facets->arena, make_object(order, choice, true));
        if (facets_names(facets, "required")->count == 0)
            offer(made, facets->arena, make_object(order, choice, false));
    }
    return made;
}

static bool fills(const struct order *order, const struct value *value)
{
    enum match match = MATCH_YES;
    struct violation unused;

    for (size_t i = 0; i < order->schemas.count && match == MATCH_YES; i++)
        match = *order->work > 0
                    ? schema_validate(&unused, order->schemas.arena, order->schemas.items[i], value)
                    : MATCH_NO;
    /* The validator ran into its limits, and would do so again. */
    if (match == MATCH_UNKNOWN)
        *order->work = 0;
    return match == MATCH_YES;
}

static bool is_recursive(const struct order *order)
{
    for (const struct order *above = order->parent; above && order->schemas.count > 0; above = above->parent)
        if (above->schemas.count > 0 && above->schemas.items[0] == order->schemas.items[0])
            return true;
    return order->depth > MAX_DEPTH;
}

static const struct value *make(const struct order *order)
{
    const struct value *nearest = NULL;

    for (size_t turn = 0; turn < MAX_TURNS && !is_recursive(order) && spend(order->work, NULL); turn++) {
        struct choice choice = {.facets.arena = order->schemas.arena, .turn = turn};

        for (size_t i = 0; i < order->schemas.count; i++)
            gather(&choice, order->schemas.items[i]);
        if (choice.turn > 0)
            break;
        FOR_ITEMS (given, given_values(order, &choice.facets)) {
            const struct value *value = sample_copy(order->schemas.arena, given);

            if (value && copy(order->schemas.arena, value, order->depth, order->work) && fills(order, value))
                return value;
        }
        FOR_ITEMS (value, made_values(order, &choice)) {
            if (spend(order->work, value) && fills(order, value))
                return value;
            nearest = nearest ? nearest : value;
        }
    }
    return fills(order, &value_null) ? &value_null : nearest;
}

const struct value *sample_of(struct arena *arena, const struct schema *schema, const char *name)
{
    struct order order = {.schemas.arena = arena, .name = name, .work = &(size_t){MAX_WORK}};

    push(&order.schemas, schema);
    return sample_copy(arena, make(&order));
}
