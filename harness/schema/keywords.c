/* The keywords, and the form that each one's operand must have. */
#include "visit.h"

#include "kontrak/data/number.h"

const struct keyword keywords[] = {
    {"$id", FORM_TEXT, FOR_ANY, NULL, false},
    {"$anchor", FORM_TEXT, FOR_ANY, NULL, false},
    {"$dynamicAnchor", FORM_TEXT, FOR_ANY, NULL, false},
    {"$defs", FORM_DEFINITIONS, FOR_ANY, NULL, false},
    {"definitions", FORM_DEFINITIONS, FOR_ANY, NULL, false},
    {"type", FORM_TYPES, FOR_ANY, holds_type, false},
    {"const", FORM_ANY, FOR_ANY, holds_const, false},
    {"enum", FORM_LIST, FOR_ANY, holds_enum, false},
    {"multipleOf", FORM_POSITIVE, VALUE_NUMBER, holds_multiple_of, false},
    {"minimum", FORM_NUMBER, VALUE_NUMBER, holds_minimum, false},
    {"maximum", FORM_NUMBER, VALUE_NUMBER, holds_maximum, false},
    {"exclusiveMinimum", FORM_BOUND, VALUE_NUMBER, holds_exclusive_minimum, false},
    {"exclusiveMaximum", FORM_BOUND, VALUE_NUMBER, holds_exclusive_maximum, false},
    {"minLength", FORM_COUNT, VALUE_STRING, holds_min_size, false},
    {"maxLength", FORM_COUNT, VALUE_STRING, holds_max_size, false},
    {"pattern", FORM_PATTERN, VALUE_STRING, holds_pattern, false},
    {"format", FORM_FORMAT, VALUE_STRING, holds_format, false},
    {"minItems", FORM_COUNT, VALUE_LIST, holds_min_size, false},
    {"maxItems", FORM_COUNT, VALUE_LIST, holds_max_size, false},
    {"uniqueItems", FORM_BOOLEAN, VALUE_LIST, holds_unique_items, false},
    {"minProperties", FORM_COUNT, VALUE_MAP, holds_min_size, false},
    {"maxProperties", FORM_COUNT, VALUE_MAP, holds_max_size, false},
    {"required", FORM_NAMES, VALUE_MAP, holds_required, false},
    {"dependentRequired", FORM_NAMES_BY_NAME, VALUE_MAP, holds_dependents, false},
    {"$ref", FORM_REFERENCE, FOR_ANY, holds_reference, true},
    {"$dynamicRef", FORM_REFERENCE, FOR_ANY, holds_reference, true},
    {"prefixItems", FORM_SCHEMA_LIST, VALUE_LIST, holds_prefix_items, false},
    {"items", FORM_SCHEMA, VALUE_LIST, holds_items, false},
    {"contains", FORM_SCHEMA, VALUE_LIST, holds_contains, false},
    {"minContains", FORM_COUNT, VALUE_LIST, NULL, false},
    {"maxContains", FORM_COUNT, VALUE_LIST, NULL, false},
    {"properties", FORM_SCHEMA_BY_NAME, VALUE_MAP, holds_properties, false},
    {"patternProperties", FORM_SCHEMA_BY_PATTERN, VALUE_MAP, holds_pattern_properties, false},
    {"additionalProperties", FORM_SCHEMA, VALUE_MAP, holds_additional_properties, false},
    {"propertyNames", FORM_SCHEMA, VALUE_MAP, holds_property_names, false},
    {"dependentSchemas", FORM_SCHEMA_BY_NAME, VALUE_MAP, holds_dependents, true},
    {"dependencies", FORM_DEPENDENCIES, VALUE_MAP, holds_dependents, true},
    {"allOf", FORM_SCHEMA_LIST, FOR_ANY, holds_all_of, true},
    {"anyOf", FORM_SCHEMA_LIST, FOR_ANY, holds_any_of, true},
    {"oneOf", FORM_SCHEMA_LIST, FOR_ANY, holds_one_of, true},
    {"not", FORM_SCHEMA, FOR_ANY, holds_not, true},
    {"if", FORM_SCHEMA, FOR_ANY, holds_if, true},
    {"then", FORM_SCHEMA, FOR_ANY, NULL, true},
    {"else", FORM_SCHEMA, FOR_ANY, NULL, true},
    {"unevaluatedItems", FORM_SCHEMA, VALUE_LIST, holds_unevaluated, false},
    {"unevaluatedProperties", FORM_SCHEMA, VALUE_MAP, holds_unevaluated, false},
    {0},
};

size_t operand_count(const struct keyword *keyword, const struct value *operand)
{
    if (!operand || keyword->form < FORM_SCHEMA)
        return 0;
    return keyword->form == FORM_SCHEMA ? 1 : value_count(operand);
}

const struct value *operand_at(const struct keyword *keyword, const struct value *operand, size_t index)
{
    if (keyword->form == FORM_SCHEMA)
        return operand;
    return operand->type == VALUE_LIST ? operand->items[index] : operand->members[index].value;
}

static bool is_string(const struct value *value)
{
    return value->type == VALUE_STRING;
}

static bool is_schema(const struct value *value)
{
    return value->type == VALUE_MAP || value->type == VALUE_BOOLEAN;
}

/* It goes by the text, since YAML reads `type: null` as a null. */
static bool is_type_name(const struct value *value)
{
    static const char *const names[] = {"null", "boolean", "integer", "number", "string", "array", "object"};

    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (value_is_text(value, names[i]))
            return true;
    return false;
}

static bool is_list_of(const struct value *list, bool (*admits)(const struct value *))
{
    FOR_ITEMS (item, list)
        if (!admits(item))
            return false;
    return value_is(list, VALUE_LIST);
}

static bool is_map_of(const struct value *map, bool (*admits)(const struct value *))
{
    FOR_MEMBERS (member, map)
        if (!admits(member->value))
            return false;
    return value_is(map, VALUE_MAP);
}

static bool is_names(const struct value *value)
{
    return is_list_of(value, is_string);
}

static bool is_dependency(const struct value *value)
{
    return is_schema(value) || is_names(value);
}

static const char *unless(bool is_right, const char *wanted)
{
    return is_right ? NULL : wanted;
}

const char *operand_fault(const struct keyword *keyword, const struct value *operand, bool is_openapi_3_0)
{
    bool is_number = operand->type == VALUE_NUMBER && number_is_valid(value_bytes(operand));

    switch (keyword->form) {
    case FORM_TEXT:
    case FORM_PATTERN:
    case FORM_FORMAT:
    case FORM_REFERENCE:
        return unless(is_string(operand), "a string");
    case FORM_BOOLEAN:
        return unless(operand->type == VALUE_BOOLEAN, "true or false");
    case FORM_LIST:
        return unless(operand->type == VALUE_LIST, "a list");
    case FORM_TYPES:
        return unless(is_type_name(operand) || (is_list_of(operand, is_type_name) && operand->count > 0),
                      "null, boolean, integer, number, string, array or object, or a list of those");
    case FORM_NUMBER:
        return unless(is_number, "a number");
    case FORM_BOUND:
        return unless(is_number || (is_openapi_3_0 && operand->type == VALUE_BOOLEAN), "a number");
    case FORM_POSITIVE:
        return unless(is_number && number_compare(operand->text, "0") > 0, "a number above 0");
    case FORM_COUNT:
        return unless(is_number && number_is_integer(operand->text) &&
                          number_compare(operand->text, "0") >= 0,
                      "a whole number, 0 or more");
    case FORM_NAMES:
        return unless(is_names(operand), "a list of strings");
    case FORM_NAMES_BY_NAME:
        return unless(is_map_of(operand, is_names), "a mapping of lists of strings");
    case FORM_SCHEMA:
        return unless(is_schema(operand), "a schema: a mapping, true or false");
    case FORM_SCHEMA_LIST:
        return unless(is_list_of(operand, is_schema) && operand->count > 0, "a list of one or more schemas");
    case FORM_SCHEMA_BY_NAME:
    case FORM_SCHEMA_BY_PATTERN:
    case FORM_DEFINITIONS:
        return unless(is_map_of(operand, is_schema), "a mapping of schemas");
    case FORM_DEPENDENCIES:
        return unless(is_map_of(operand, is_dependency), "a mapping of schemas or lists of strings");
    default:
        return NULL;
    }
}
