/* The shapes of scenarios/shapes/ as a JSON Schema. It judges one file, which may be only a layer,
 * so it asks for a key only where no other layer could supply it. */
#include "kontrak/contract/contract.h"

#include "kontrak/data/document.h"
#include "scalar.h"
#include "shape.h"

#define ANY_TEMPLATE "\\$\\{"
#define WHOLE_TEMPLATE "^\\$\\{[\\s\\S]*\\}$"

struct writer {
    struct arena *arena;
    struct value *definitions;
    const struct value *verbs;
    struct error *err;
    bool has_failed;
};

/* One schema in the making. The alternatives of a shape differ in their JSON types, so their keywords share
 * it, and an editor gives one precise error where `anyOf` would give a vague one. */
struct node {
    struct value *keywords, *types;
    bool is_whole; /* no layer merges into it */
};

static const struct {
    const char *type, *json_type, *pattern; /* the pattern is for the same value in quotes */
} scalar_types[] = {
    {"boolean", "boolean", "true|false"},
    {"integer", "integer", "-?\\d+(\\.0+)?([eE]\\+?\\d+)?"},
    {"number", "number", "-?\\d+(\\.\\d+)?([eE][-+]?\\d+)?"},
    {"duration", "number", "\\d+(\\.\\d*)?(ms|s|m|h|d)?"},
    {"status", "integer", NULL},
};

/* A shape that has only these words takes the same values as its base. */
static const char *const annotations[] = {"is",   "doc",  "default", "required", "needs",
                                          "late", "sees", "fixed",   "suggests", "keeps_null"};

static struct value *schema_for(struct writer *writer, const struct value *shape, bool in_whole);

static struct value *list_of(struct arena *arena, const struct value *item)
{
    struct value *list = value_list(arena);

    value_append(arena, list, item);
    return list;
}

/* Leaves out a keyword that would say nothing. */
static void put(struct arena *arena, struct value *schema, const char *keyword, const struct value *value)
{
    if (value_is_scalar(value) || value_count(value) > 0)
        value_set(arena, schema, keyword, value);
}

static void allow_type(struct arena *arena, struct value *types, const char *type)
{
    const struct value *name = value_string(arena, type);

    if (!value_has_text(types, name))
        value_append(arena, types, name);
}

static const struct value *keys_of_file(struct writer *writer, const char *path)
{
    struct value *keys = value_list(writer->arena);
    const struct value *file = NULL;

    writer->has_failed |= document_embedded(&file, writer->arena, path, writer->err) < 0;
    FOR_MEMBERS (member, file)
        value_append(writer->arena, keys, member->key);
    return keys;
}

static const struct value *property_for(struct writer *writer, const struct value *shape, bool in_whole)
{
    struct arena *arena = writer->arena;
    struct value *schema = schema_for(writer, shape, in_whole && !shape_has(shape, "keeps_null"));
    const struct value *doc = shape_get(shape, "doc"), *source = shape_get(shape, "suggests");

    put(arena, schema, "description", doc);
    put(arena, schema, "default", shape_get(shape, "default"));
    if (source)
        put(arena, schema, "examples", keys_of_file(writer, source->text));
    return schema;
}

static struct value *each_key_of(struct arena *arena, const struct value *group)
{
    struct value *choices = value_list(arena);

    FOR_ITEMS (key, group)
        value_append(arena, choices, value_pair(arena, "required", list_of(arena, key)));
    return choices;
}

static const struct value *one_key_of(struct arena *arena, const struct value *group, bool allows_none)
{
    struct value *choices = each_key_of(arena, group);

    if (allows_none)
        value_append(arena, choices,
                     value_pair(arena, "not", value_pair(arena, "anyOf", value_clone(arena, choices))));
    return value_pair(arena, "oneOf", choices);
}

/* What the loader asks of a mapping once the layers are merged. */
static void add_demands(struct arena *arena, struct value *schema, const struct value *shape)
{
    struct value *required = value_list(arena), *needs = value_map(arena), *groups = value_list(arena);

    if (shape_has(shape, "not_empty"))
        put(arena, schema, "minProperties", value_integer(arena, 1));
    for (; shape; shape = shape_base(shape)) {
        FOR_MEMBERS (known, value_get(shape, "keys")) {
            if (shape_has(known->value, "required"))
                value_append(arena, required, known->key);
            if (shape_get(known->value, "needs"))
                put(arena, needs, known->key->text, list_of(arena, shape_get(known->value, "needs")));
        }
        if (value_get(shape, "exactly_one"))
            value_append(arena, groups, one_key_of(arena, value_get(shape, "exactly_one"), false));
        if (value_get(shape, "at_most_one"))
            value_append(arena, groups, one_key_of(arena, value_get(shape, "at_most_one"), true));
        if (value_get(shape, "at_least_one"))
            value_append(arena, groups,
                         value_pair(arena, "anyOf", each_key_of(arena, value_get(shape, "at_least_one"))));
    }
    put(arena, schema, "required", required);
    put(arena, schema, "dependencies", needs);
    if (groups->count > 0) {
        put(arena, schema, "if", value_pair(arena, "type", value_string(arena, "object")));
        put(arena, schema, "then", value_pair(arena, "allOf", groups));
    }
}

static void add_mapping(struct writer *writer, struct node *node, const struct value *shape)
{
    struct arena *arena = writer->arena;
    struct value *properties = value_map(arena);
    const struct value *each = shape_get(shape, "each"), *names = shape_get(shape, "names");

    allow_type(arena, node->types, "object");
    for (const struct value *part = shape; part; part = shape_base(part))
        FOR_MEMBERS (known, value_get(part, "keys"))
            if (!value_get(properties, known->key->text))
                value_add(arena, properties, known->key, property_for(writer, known->value, node->is_whole));
    put(arena, node->keywords, "properties", properties);
    put(arena, node->keywords, "additionalProperties",
        each ? schema_for(writer, each, node->is_whole) : &value_false);
    if (names)
        put(arena, node->keywords, "propertyNames", schema_for(writer, names, true));
    if (node->is_whole)
        add_demands(arena, node->keywords, shape);
}

static void add_list(struct writer *writer, struct node *node, const struct value *shape)
{
    allow_type(writer->arena, node->types, "array");
    put(writer->arena, node->keywords, "items", schema_for(writer, shape_get(shape, "list"), true));
    if (shape_has(shape, "not_empty"))
        put(writer->arena, node->keywords, "minItems", value_integer(writer->arena, 1));
}

static bool loader_takes(struct arena *arena, const struct value *shape, const struct value *sample)
{
    struct error ignored;

    return scalar_conform(&sample, arena, sample, shape, "", &ignored) == 0;
}

/* The loader goes by a scalar's text, so a name may be written as 1 or true. */
static void add_text(struct arena *arena, struct node *node, const struct value *shape)
{
    bool is_file = value_is_text(shape_get(shape, "format"), "file");

    allow_type(arena, node->types, "string");
    if (is_file || loader_takes(arena, shape, value_integer(arena, 1)))
        allow_type(arena, node->types, "number");
    if (is_file || loader_takes(arena, shape, &value_true))
        allow_type(arena, node->types, "boolean");
    if (loader_takes(arena, shape, &value_null))
        allow_type(arena, node->types, "null");
}

static void add_bounds(struct arena *arena, struct value *schema, const struct value *shape)
{
    const struct value *type = shape_get(shape, "type"), *zero = value_integer(arena, 0);

    if (value_is_text(type, "status")) {
        put(arena, schema, "minimum", value_integer(arena, 100));
        put(arena, schema, "maximum", value_integer(arena, 599));
    }
    if (shape_has(shape, "positive"))
        put(arena, schema, "exclusiveMinimum", zero);
    else if (value_is_text(type, "duration"))
        put(arena, schema, "minimum", zero);
    put(arena, schema, "minimum", shape_get(shape, "min"));
    put(arena, schema, "maximum", shape_get(shape, "max"));
}

/* A pattern for the whole of a string; NULL if any string will do. */
static const char *string_pattern(struct arena *arena, const struct value *shape, const char *of_type)
{
    const struct value *format = shape_get(shape, "format");
    const char *own = value_text(shape_get(shape, "pattern"));
    struct buffer choices = buffer_new(arena);

    FOR_ITEMS (choice, shape_get(shape, "one_of"))
        buffer_printf(&choices, "%s%s", choices.length ? "|" : "", choice->text);
    if (choices.length > 0)
        return choices.data;
    if (value_is_text(format, "url"))
        return arena_printf(arena, "(?=[hH][tT][tT][pP][sS]?://)(?:%s)", own ? own : "[\\s\\S]*");
    if (value_is_text(format, "jsonpath"))
        return "\\$[\\s\\S]*";
    return own ? own : of_type;
}

static void add_scalar(struct arena *arena, struct node *node, const struct value *shape)
{
    const struct value *type = shape_get(shape, "type");
    const char *pattern = NULL;

    if (value_is_text(type, "text"))
        add_text(arena, node, shape);
    for (size_t i = 0; i < COUNT_OF(scalar_types); i++) {
        if (value_is_text(type, scalar_types[i].type)) {
            allow_type(arena, node->types, scalar_types[i].json_type);
            pattern = scalar_types[i].pattern;
        }
    }
    add_bounds(arena, node->keywords, shape);
    if ((pattern = string_pattern(arena, shape, pattern)))
        put(arena, node->keywords, "pattern",
            value_string(arena, arena_printf(arena, "^(?:%s)$|" ANY_TEMPLATE, pattern)));
}

/* `enum` binds every type, so the others are let past it. The pattern has judged the strings. */
static void add_choices(struct arena *arena, struct node *node, const struct value *choices)
{
    struct value *others = value_list(arena), *either = list_of(arena, value_pair(arena, "enum", choices));

    FOR_ITEMS (type, node->types)
        if (!value_is_text(type, "boolean") && !value_is_text(type, "integer"))
            value_append(arena, others, type);
    value_append(arena, either, value_pair(arena, "type", others));
    put(arena, node->keywords, "anyOf", either);
}

/* An editor offers every verb at first, and once the step has one, that verb's keys. */
static struct value *spell_out_step(struct writer *writer)
{
    struct arena *arena = writer->arena;
    struct value *schema = value_pair(arena, "type", value_string(arena, "object"));
    struct value *verbs = value_map(arena), *names = value_list(arena), *rules = value_list(arena);

    FOR_MEMBERS (verb, writer->verbs) {
        const struct value *own = value_get(value_get(verb->value, "keys"), verb->key->text);
        struct value *rule =
            value_pair(arena, "if", value_pair(arena, "required", list_of(arena, verb->key)));

        put(arena, rule, "then", schema_for(writer, verb->value, true));
        value_append(arena, rules, rule);
        value_append(arena, names, verb->key);
        value_add(arena, verbs, verb->key, value_pair(arena, "description", shape_get(own, "doc")));
    }
    value_append(arena, rules, one_key_of(arena, names, false));
    put(arena, schema, "properties", verbs);
    put(arena, schema, "allOf", rules);
    return schema;
}

static struct value *spell_out(struct writer *writer, const struct value *shape, bool in_whole)
{
    struct arena *arena = writer->arena;
    struct node node = {value_map(arena), value_list(arena), in_whole || shape_has(shape, "whole")};
    const struct value *mapping = shape_choose(shape, value_map(arena));
    const struct value *list = shape_choose(shape, value_list(arena));
    const struct value *scalar = shape_choose(shape, &value_true);
    bool is_schema = value_is_text(shape_get(scalar, "format"), "schema");

    if (shape == shape_named("step"))
        return spell_out_step(writer);
    if (shape_is_mapping(mapping))
        add_mapping(writer, &node, mapping);
    if (shape_get(list, "list"))
        add_list(writer, &node, list);
    if (is_schema) {
        allow_type(arena, node.types, "object");
        allow_type(arena, node.types, "boolean");
    } else if (value_is_text(shape_get(scalar, "type"), "any")) {
        return node.keywords;
    } else if (shape_get(scalar, "type")) {
        add_scalar(arena, &node, scalar);
    } else {
        put(arena, node.keywords, "pattern", value_string(arena, WHOLE_TEMPLATE));
    }
    allow_type(arena, node.types, "string");
    if (!in_whole)
        allow_type(arena, node.types, "null");
    FOR_ITEMS (word, shape_get(shape, "also"))
        if (value_is(word, VALUE_BOOLEAN))
            allow_type(arena, node.types, "boolean");
    FOR_ITEMS (word, shape_get(shape, "also"))
        put(arena, node.keywords, "pattern",
            value_string(arena, arena_printf(arena, "^%s$|%s", word->text,
                                             value_text(value_get(node.keywords, "pattern")))));
    if (shape_get(scalar, "one_of"))
        add_choices(arena, &node, shape_get(scalar, "one_of"));
    put(arena, node.keywords, "type", node.types);

    const char *wants = is_schema ? "a JSON Schema, or the file of one" : shape_wants(arena, shape);

    /* On a mapping, errorMessage would also hide the message that names an unknown key. */
    put(arena, node.keywords, value_get(node.keywords, "properties") ? "patternErrorMessage" : "errorMessage",
        value_string(arena, arena_printf(arena, "Must be %s.", wants)));
    return node.keywords;
}

static bool only_annotates(const struct value *shape)
{
    size_t count = 0;

    for (size_t i = 0; i < COUNT_OF(annotations); i++)
        count += value_get(shape, annotations[i]) ? 1 : 0;
    return count == value_count(shape);
}

/* A named shape has two definitions, since a null removes a key only where layers merge. */
static struct value *schema_for(struct writer *writer, const struct value *shape, bool in_whole)
{
    struct arena *arena = writer->arena;
    const char *base = value_text(value_is_scalar(shape) ? shape : value_get(shape, "is"));

    if (!base || !only_annotates(shape))
        return spell_out(writer, shape, in_whole);

    const char *name = arena_printf(arena, "%s%s", base, in_whole ? "" : "_in_layer");

    if (!value_get(writer->definitions, name)) {
        /* Takes the name first, since a race holds steps. */
        value_set(arena, writer->definitions, name, &value_true);
        value_set(arena, writer->definitions, name, spell_out(writer, shape_named(base), in_whole));
    }
    return value_pair(arena, "$ref", value_string(arena, arena_printf(arena, "#/definitions/%s", name)));
}

int contract_editor_schema(const struct value **out, struct arena *arena, const struct value *verbs,
                           struct error *err)
{
    struct writer writer = {arena, value_map(arena), verbs, err, false};
    struct node root = {value_map(arena), value_list(arena), false};

    if (shapes_load(err) < 0)
        return -1;
    put(arena, root.keywords, "$schema", value_string(arena, "http://json-schema.org/draft-07/schema#"));
    put(arena, root.keywords, "title", value_string(arena, "kontrak contract"));
    add_mapping(&writer, &root, shape_named("contract"));
    allow_type(arena, root.types, "null");
    put(arena, root.keywords, "type", root.types);
    put(arena, root.keywords, "patternProperties", value_pair(arena, "^x-", &value_true));
    put(arena, root.keywords, "definitions", writer.definitions);
    *out = root.keywords;
    return writer.has_failed ? -1 : 0;
}
