/* The walk over a value and its schema, within limits, since the value comes from the target. */
#include "visit.h"

#include "kontrak/data/json.h"
#include "kontrak/data/jsonpath.h"

#include <stdlib.h>

enum { MAX_WORK = 50000000, MAX_STACK_BYTES = 144 << 10, WORK_OF_VISIT = 4, WORK_OF_SEARCH = 16 };

static const char *path_of(const struct visit *visit)
{
    struct arena *arena = visit->run->arena;
    const char *path = "";

    for (; visit; visit = visit->outer) {
        if (visit->key)
            path = arena_printf(arena, "%s%s", jsonpath_member(arena, "", value_bytes(visit->key)), path);
        else if (visit->position)
            path = arena_printf(arena, "[%zu]%s", visit->position - 1, path);
    }
    return arena_printf(arena, "$%s", path);
}

static void describe(const struct visit *visit, const char *keyword, const char *expected, const char *actual)
{
    struct arena *arena = visit->run->arena;
    const char *source = schema_source(arena, visit->schema);

    if (!actual)
        actual = value_is_scalar(visit->value) ? json_text(arena, visit->value)
                                               : arena_printf(arena, "an %s", value_type_name(visit->value));
    if (value_get(visit->schema->node, keyword))
        source = pointer_to(arena, source, keyword);
    *visit->run->violation = (struct violation){path_of(visit), keyword, source, expected, actual};
}

bool visit_fail(const struct visit *visit, const char *keyword, const char *actual, const char *format, ...)
{
    va_list arguments;

    if (visit->is_trial || visit->run->gave_up)
        return false;
    va_start(arguments, format);
    describe(visit, keyword, arena_vprintf(visit->run->arena, format, arguments), actual);
    va_end(arguments);
    return false;
}

static bool give_up(const struct visit *visit, const char *actual)
{
    if (!visit->run->gave_up)
        describe(visit, "limit", "a value that can be judged within the limits", actual);
    visit->run->gave_up = true;
    return false;
}

bool visit_spend(const struct visit *visit, size_t work)
{
    visit->run->work += work;
    return visit->run->work > MAX_WORK ? give_up(visit, "one that took too much work") : !visit->run->gave_up;
}

bool visit_search(const struct visit *visit, const struct regex *regex, const struct value *text)
{
    if (!visit_spend(visit, WORK_OF_SEARCH + text->count))
        return false;

    enum regex_result result = regex_search_more(regex, value_bytes(text), &visit->run->regex_steps);

    return result == REGEX_GAVE_UP ? give_up(visit, "one on which a pattern took too much work")
                                   : result == REGEX_MATCH;
}

/* `false` has no keyword of its own, so the one that applied it takes the blame. */
static const char *applying_keyword(const struct visit *visit)
{
    const struct schema *outer = visit->outer ? visit->outer->schema : NULL;

    for (size_t r = 0; outer && r < outer->rule_count; r++) {
        const struct rule *rule = &outer->rules[r];

        for (size_t i = 0; i < operand_count(rule->keyword, rule->operand); i++)
            if (operand_at(rule->keyword, rule->operand, i) == visit->schema->node)
                return rule->keyword->name;
    }
    return "false";
}

static bool rules_hold(const struct visit *visit)
{
    const struct schema *schema = visit->schema;

    if (schema->node->type == VALUE_BOOLEAN && !value_is_true(schema->node))
        return !visit->is_trial && visit_fail(visit, applying_keyword(visit), NULL, "nothing");
    for (size_t i = 0; i < schema->rule_count; i++) {
        const struct keyword *keyword = schema->rules[i].keyword;

        if (keyword->holds && (keyword->subject == FOR_ANY || keyword->subject == (int)visit->value->type) &&
            !keyword->holds(visit, &schema->rules[i]))
            return false;
    }
    return true;
}

/* What a schema evaluated goes into `outer_evaluated` only if the value fits it. */
static bool fits(struct visit *visit, bool *outer_evaluated)
{
    size_t count = outer_evaluated || visit->schema->has_unevaluated ? value_count(visit->value) : 0;

    if (visit->run->stack_top - (const char *)__builtin_frame_address(0) > MAX_STACK_BYTES)
        return give_up(visit, "one that nests too deeply for this schema");
    if (!visit_spend(visit, WORK_OF_VISIT + count))
        return false;
    visit->evaluated = count ? must_have(calloc(count, sizeof(bool))) : NULL;

    bool holds = rules_hold(visit);

    for (size_t i = 0; holds && outer_evaluated && i < count; i++)
        outer_evaluated[i] = outer_evaluated[i] || visit->evaluated[i];
    free(visit->evaluated);
    return holds;
}

static struct visit inside(const struct visit *outer, const struct schema *schema, bool is_trial)
{
    return (struct visit){.run = outer->run,
                          .outer = outer,
                          .schema = schema,
                          .value = outer->value,
                          .is_trial = outer->is_trial || is_trial};
}

bool visit_in_place(const struct visit *visit, const struct schema *schema, bool is_trial)
{
    struct visit inner = inside(visit, schema, is_trial);

    return fits(&inner, visit->evaluated);
}

bool visit_part(const struct visit *visit, size_t index, const struct value *node, bool is_trial)
{
    struct visit inner = inside(visit, schema_find(visit->schema->resource, node), is_trial);

    if (visit->value->type == VALUE_LIST) {
        inner.value = visit->value->items[index];
        inner.position = index + 1;
    } else {
        inner.value = visit->value->members[index].value;
        inner.key = visit->value->members[index].key;
    }
    if (!fits(&inner, NULL))
        return false;
    if (visit->evaluated)
        visit->evaluated[index] = true;
    return true;
}

bool visit_key(const struct visit *visit, const struct value *key, const struct value *node)
{
    struct visit inner = inside(visit, schema_find(visit->schema->resource, node), false);

    inner.value = inner.key = key;
    return fits(&inner, NULL);
}

enum match schema_validate(struct violation *out, struct arena *arena, const struct schema *schema,
                           const struct value *value)
{
    return schema_validate_body(out, arena, schema, value, DIRECTION_NONE);
}

enum match schema_validate_body(struct violation *out, struct arena *arena, const struct schema *schema,
                                const struct value *body, enum direction direction)
{
    struct validation run = {
        .arena = arena, .violation = out, .stack_top = __builtin_frame_address(0), .direction = direction};
    bool holds = fits(&(struct visit){.run = &run, .schema = schema, .value = body}, NULL);

    if (run.gave_up)
        return MATCH_UNKNOWN;
    return holds ? MATCH_YES : MATCH_NO;
}

const char *violation_describe(struct arena *arena, const struct violation *violation)
{
    return arena_printf(arena, "%s: expected %s, got %s (\"%s\" at %s)", violation->where,
                        violation->expected, violation->actual, violation->keyword, violation->source);
}
