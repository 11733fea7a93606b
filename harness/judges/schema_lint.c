/* schema-lint: whether an operation's two schemas are strict enough to mean something. */
#include "judges.h"

#include "kontrak/data/jsonpath.h"
#include "kontrak/model/response.h"
#include "kontrak/schema/facets.h"

struct sighting {
    const struct schema *schema;
    const struct value *outline;
};

struct lint {
    struct finding *finding;
    const char *key;
    struct sighting *seen;
    size_t seen_count;
};

static bool is_enum(const struct facets *facets)
{
    return facets_keyword(facets, "enum") || facets_keyword(facets, "const");
}

/* One branch that takes anything undoes the types of the others. */
static bool has_open_branch(const struct facets *facets)
{
    const struct value *keywords = schema_keywords(facets->items[0]);

    if (value_get(keywords, "type") || value_get(keywords, "$ref") || value_get(keywords, "allOf") ||
        value_get(keywords, "enum"))
        return false;
    FOR_ITEMS (branch, value_get(keywords, "anyOf")) {
        struct facets own = {.arena = facets->arena};

        facets_add(&own, schema_child(facets->items[0], branch));
        if (!facets_keyword(&own, "type") && !is_enum(&own) && !value_is_text(branch, "false"))
            return true;
    }
    return false;
}

static bool is_typed(const struct facets *facets)
{
    return (facets_keyword(facets, "type") || is_enum(facets)) && !has_open_branch(facets);
}

static int object_to(struct lint *lint, const char *expected, const struct facets *facets,
                     const char *complaint)
{
    finding_compare(lint->finding, expected,
                    facets->count > 0 ? arena_printf(facets->arena, "none at %s",
                                                     schema_source(facets->arena, facets->items[0]))
                                      : "none");
    return finding_fail(lint->finding, "%s %s", lint->key, complaint);
}

/* *outline has the shape of a value that fits, with whether it is an enum at each leaf, so that the
 * contract's JSONPaths can be looked up in it. */
static int walk(const struct value **outline, struct lint *lint, const struct facets *facets,
                const char *path, size_t depth)
{
    struct arena *arena = facets->arena;
    const struct value *names = facets_names(facets, "properties"), *inner;
    struct facets items = facets_of_item(facets, 0);
    struct value *shape = names->count > 0 ? value_map(arena) : value_list(arena);

    *outline = is_enum(facets) ? &value_true : &value_false;
    if (facets->count == 0 || (names->count == 0 && items.count == 0) || depth > VALUE_MAX_DEPTH / 4)
        return 0;
    const struct schema *last = facets->items[facets->count - 1];

    for (size_t i = 0; i < lint->seen_count; i++) {
        if (lint->seen[i].schema == last && value_count(lint->seen[i].outline) >= names->count) {
            *outline = lint->seen[i].outline;
            return 0;
        }
    }
    *outline = shape;
    ARENA_PUSH(arena, lint->seen, lint->seen_count, ((struct sighting){last, shape}));
    FOR_ITEMS (name, names)
        value_add(arena, shape, name, &value_false);
    for (size_t i = 0; i < names->count; i++) {
        struct facets member = facets_of_member(facets, value_bytes(names->items[i]));
        const char *member_path = jsonpath_member(arena, path, value_bytes(names->items[i]));
        bool is_forbidden = member.count > 0 && value_is_text(schema_keywords(member.items[0]), "false");

        if (!is_typed(&member) && !is_forbidden)
            return object_to(lint, "a type", &member, arena_printf(arena, "gives %s no type", member_path));
        if (walk(&shape->members[i].value, lint, &member, member_path, depth + 1) < 0)
            return -1;
    }
    if (names->count > 0)
        return 0;
    if (walk(&inner, lint, &items, arena_printf(arena, "%s[*]", path), depth + 1) < 0)
        return -1;
    value_append(arena, shape, inner);
    return 0;
}

static int lint_schema(const struct value **outline, struct judge_input *input, const char *key)
{
    struct lint lint = {.finding = input->finding, .key = key};
    struct facets facets = {.arena = input->finding->arena};

    facets_add(&facets, schema_of(value_get(input->section, key)));
    struct facets items = facets_of_item(&facets, 0);

    if (facets_names(items.count > 0 ? &items : &facets, "required")->count == 0)
        return object_to(&lint, "a list of required fields", &facets, "requires no field");
    return walk(outline, &lint, &facets, "$", 0);
}

int judge_schema_lint(struct judge_input *input)
{
    const struct value *state = value_get(input->section, "state"), *outline;

    if (lint_schema(&outline, input, "request_schema") < 0 ||
        lint_schema(&outline, input, "response_schema") < 0)
        return -1;
    if (!value_get(input->section, "lifecycle") || !value_is(state, VALUE_STRING) ||
        value_is_true(location_read(input->finding->arena, state, NULL, outline)))
        return 0;
    finding_compare(input->finding, "an enum", "none");
    return finding_fail(input->finding, "response_schema does not list the states that %s may have",
                        state->text);
}
