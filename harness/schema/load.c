/* Checks and prepares each schema that can be reached from the one that was asked for. */
#include "visit.h"

enum { MAX_CHAIN = 256 };

struct loader {
    struct schema_library *library;
    struct arena *arena;
    struct error *err;
    struct schema **queue;
    size_t count;
};

struct schema_library *schema_library_new(struct arena *arena)
{
    struct schema_library *library = ARENA_NEW(arena, struct schema_library);

    library->arena = arena;
    return library;
}

void schema_library_ignore_formats(struct schema_library *library)
{
    library->ignores_formats = true;
}

static int spend(struct loader *loader, size_t bytes, struct place place)
{
    if (library_spend(loader->library, bytes))
        return 0;
    return error_at(loader->err, place,
                    "the schemas up to here take more than %d MiB, or as many steps, to load",
                    LIBRARY_ALLOWANCE >> 20);
}

static void enqueue(struct loader *loader, struct schema *schema)
{
    if (!schema || schema->state != SCHEMA_DECLARED)
        return;
    schema->state = SCHEMA_QUEUED;
    ARENA_PUSH(loader->arena, loader->queue, loader->count, schema);
}

/* The schemas that a rule applies. One may be NULL. */
static size_t applied_count(const struct rule *rule)
{
    if (rule->referent)
        return 1;
    return rule->keyword->form == FORM_DEFINITIONS ? 0 : operand_count(rule->keyword, rule->operand);
}

static struct schema *applied_at(const struct schema *schema, const struct rule *rule, size_t index)
{
    return rule->referent ? rule->referent
                          : schema_find(schema->resource, operand_at(rule->keyword, rule->operand, index));
}

static int add_patterns(struct loader *loader, struct rule *rule, const struct value *given)
{
    size_t count = given->type == VALUE_MAP ? given->count : 1;

    rule->patterns = ARENA_ARRAY(loader->arena, const struct regex *, count);
    for (size_t i = 0; i < count; i++)
        if (pattern_compile(&rule->patterns[i], loader->arena,
                            given->type == VALUE_MAP ? given->members[i].key : given, loader->err) < 0 ||
            spend(loader, regex_size(rule->patterns[i]), rule->operand->place) < 0)
            return -1;
    return 0;
}

static int prepare_rule(struct loader *loader, const struct schema *schema, struct rule *rule)
{
    enum operand_form form = rule->keyword->form;
    const char *wanted =
        operand_fault(rule->keyword, rule->operand, schema->resource->document->is_openapi_3_0);

    if (wanted)
        return error_at(loader->err, rule->operand->place, "\"%s\" in a schema must be %s",
                        rule->keyword->name, wanted);
    if (form == FORM_REFERENCE)
        return reference_resolve(rule, schema, loader->err);
    if (form == FORM_PATTERN || form == FORM_SCHEMA_BY_PATTERN)
        return add_patterns(loader, rule, rule->operand);
    if (form == FORM_FORMAT && !schema->resource->library->ignores_formats &&
        (rule->format = format_named(rule->operand)))
        return add_patterns(loader, rule, value_string(loader->arena, format_pattern(rule->format)));
    return 0;
}

static int prepare(struct loader *loader, struct schema *schema)
{
    const struct resource *resource = schema->resource;
    /* OpenAPI 3.0 ignores whatever stands beside a $ref. */
    bool is_only_reference = resource->document->is_openapi_3_0 && value_get(schema->node, "$ref");

    schema->rules = NULL;
    schema->rule_count = 0;
    for (const struct keyword *keyword = keywords; keyword->name; keyword++) {
        struct rule rule = {.keyword = keyword, .operand = value_get(schema->node, keyword->name)};

        if (!rule.operand || (is_only_reference && keyword->form != FORM_REFERENCE))
            continue;
        if (spend(loader, sizeof rule * 4, rule.operand->place) < 0 ||
            prepare_rule(loader, schema, &rule) < 0)
            return -1;
        for (size_t i = 0; i < applied_count(&rule); i++)
            enqueue(loader, applied_at(schema, &rule, i));
        schema->has_unevaluated = schema->has_unevaluated || keyword->holds == holds_unevaluated;
        ARENA_PUSH(loader->arena, schema->rules, schema->rule_count, rule);
    }
    /* A $dynamicRef anywhere below may land on these. */
    for (size_t i = 0; i < resource->anchor_count; i++)
        if (resource->anchors[i].is_dynamic)
            enqueue(loader, resource->anchors[i].schema);
    return spend(loader, resource->anchor_count * STEP_OF_SEARCH, schema->node->place);
}

/* Follows the keywords that stay on one value. `via` is the last reference on the way. */
static int refuse_loops(struct loader *loader, struct schema *schema, const struct value *via, size_t depth)
{
    if (!schema || schema->state == SCHEMA_READY)
        return 0;
    if (schema->state == SCHEMA_ON_PATH)
        return error_at(loader->err, via->place, "this $ref is in a loop that consumes no input, through %s",
                        schema_source(loader->arena, schema));
    if (depth == MAX_CHAIN)
        return error_at(loader->err, via->place, "more than %d schemas refer to each other in a row",
                        MAX_CHAIN);
    schema->state = SCHEMA_ON_PATH;
    for (size_t r = 0; r < schema->rule_count; r++) {
        const struct rule *rule = &schema->rules[r];

        for (size_t i = 0; rule->keyword->is_in_place && i < applied_count(rule); i++)
            if (refuse_loops(loader, applied_at(schema, rule, i), rule->referent ? rule->operand : via,
                             depth + 1) < 0)
                return -1;
    }
    schema->state = SCHEMA_READY;
    return 0;
}

static int prepare_all(struct loader *loader)
{
    for (size_t i = 0; i < loader->count; i++)
        if (prepare(loader, loader->queue[i]) < 0)
            return -1;
    for (size_t i = 0; i < loader->count; i++)
        if (refuse_loops(loader, loader->queue[i], loader->queue[i]->node, 0) < 0)
            return -1;
    return 0;
}

int schema_load(const struct schema **out, struct schema_library *library, const struct value *written,
                struct error *err)
{
    struct loader loader = {library, library->arena, .err = err};
    struct schema *schema;

    if (reference_written(&schema, library, written, err) < 0)
        return -1;
    enqueue(&loader, schema);
    *out = schema;
    if (prepare_all(&loader) == 0)
        return 0;
    /* So that another load meets the same fault, and not a schema that is half made. */
    for (size_t i = 0; i < loader.count; i++)
        loader.queue[i]->state = SCHEMA_DECLARED;
    return -1;
}

const struct schema *schema_of(const struct value *node)
{
    return node ? node->schema : NULL;
}

const struct value *schema_keywords(const struct schema *schema)
{
    return schema->node;
}

const struct schema *schema_child(const struct schema *schema, const struct value *node)
{
    const struct schema *child = schema_find(schema->resource, node);

    return child && child->state == SCHEMA_READY ? child : NULL;
}

const struct schema *schema_referent(const struct schema *schema)
{
    for (size_t i = 0; i < schema->rule_count; i++)
        if (schema->rules[i].referent)
            return schema->rules[i].referent;
    return NULL;
}

const char *schema_source(struct arena *arena, const struct schema *schema)
{
    return arena_printf(arena, "%s#%s", schema->resource->document->path, schema->pointer);
}
