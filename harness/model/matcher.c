#include "kontrak/model/matcher.h"

#include "kontrak/data/json.h"
#include "kontrak/data/number.h"
#include "kontrak/data/regex.h"
#include "kontrak/model/memory_budget.h"
#include "kontrak/schema/schema.h"

#include <string.h>

struct trial {
    struct arena *arena;
    const struct value *subject, *operand;
    enum subject_kind kind;
    const char *detail;
};

static enum match match_if(bool holds)
{
    return holds ? MATCH_YES : MATCH_NO;
}

static bool is_equal(const struct trial *trial, const struct value *wanted)
{
    if (trial->kind == SUBJECT_TEXT && value_is_scalar(wanted) && wanted->type != VALUE_NULL)
        return bytes_equal(value_bytes(trial->subject), value_bytes(wanted));
    return value_equal(trial->subject, wanted);
}

static enum match equals(struct trial *trial)
{
    return match_if(is_equal(trial, trial->operand));
}

static enum match not_equals(struct trial *trial)
{
    return match_if(!is_equal(trial, trial->operand));
}

static enum match one_of(struct trial *trial)
{
    FOR_ITEMS (choice, trial->operand)
        if (is_equal(trial, choice))
            return MATCH_YES;
    return MATCH_NO;
}

static enum match matches(struct trial *trial)
{
    const struct regex *regex;
    struct error err;

    if (regex_compile(&regex, trial->arena, value_bytes(trial->operand), &err) < 0) {
        trial->detail = arena_strdup(trial->arena, err.cause);
        return MATCH_UNKNOWN;
    }
    if (!value_is(trial->subject, VALUE_STRING) && !value_is(trial->subject, VALUE_NUMBER))
        return MATCH_NO;
    enum regex_result result = regex_search(regex, value_bytes(trial->subject), NULL);

    if (result != REGEX_GAVE_UP)
        return match_if(result == REGEX_MATCH);
    trial->detail = "the regular expression took too much work on this value";
    return MATCH_UNKNOWN;
}

static enum match contains(struct trial *trial)
{
    const struct value *subject = trial->subject, *wanted = trial->operand;

    FOR_ITEMS (item, subject)
        if (value_equal(item, wanted))
            return MATCH_YES;
    if (subject->type == VALUE_MAP && wanted->type == VALUE_MAP) {
        FOR_MEMBERS (member, wanted) {
            const struct value *found = value_get_bytes(subject, value_bytes(member->key));

            if (!found || !value_equal(found, member->value))
                return MATCH_NO;
        }
        return MATCH_YES;
    }
    if (!value_is_scalar(wanted))
        return MATCH_NO;
    return match_if(subject->type == VALUE_STRING ? bytes_contain(value_bytes(subject), value_bytes(wanted))
                                                  : value_get_bytes(subject, value_bytes(wanted)) != NULL);
}

static enum match exists(struct trial *trial)
{
    bool found = trial->subject && (trial->kind != SUBJECT_MATCHES || trial->subject->count > 0);

    return match_if(found == value_is_true(trial->operand));
}

static enum match type(struct trial *trial)
{
    const struct value *subject = trial->subject;

    /* YAML reads `type: null` as a null, whose text is the name. */
    return match_if(value_has_text(trial->operand, value_string(trial->arena, value_type_name(subject))) ||
                    (subject->type == VALUE_NUMBER && number_is_integer(subject->text) &&
                     value_has_text(trial->operand, value_string(trial->arena, "integer"))));
}

static enum match length(struct trial *trial)
{
    const struct value *subject = trial->subject;
    size_t count = subject->count;
    const char *ignored;

    if (value_is_scalar(subject) && subject->type != VALUE_STRING)
        return MATCH_NO;
    for (size_t i = 0; subject->type == VALUE_STRING && i < subject->count; i++)
        count -= (subject->text[i] & 0xc0) == 0x80 ? 1 : 0;
    return matcher_test(&ignored, trial->arena, trial->operand, value_integer(trial->arena, (long long)count),
                        SUBJECT_TEXT);
}

static enum match compare(struct trial *trial, bool below, bool same, bool above)
{
    if (!value_is_scalar(trial->operand) || !number_is_valid(value_bytes(trial->operand))) {
        trial->detail = "a comparison needs a number";
        return MATCH_UNKNOWN;
    }
    if (trial->kind == SUBJECT_TEXT ? !number_is_valid(value_bytes(trial->subject))
                                    : trial->subject->type != VALUE_NUMBER)
        return MATCH_NO;
    int order = number_compare(trial->subject->text, trial->operand->text);

    if (order == 0)
        return match_if(same);
    return match_if(order < 0 ? below : above);
}

static enum match greater(struct trial *trial)
{
    return compare(trial, false, false, true);
}

static enum match at_least(struct trial *trial)
{
    return compare(trial, false, true, true);
}

static enum match less(struct trial *trial)
{
    return compare(trial, true, false, false);
}

static enum match at_most(struct trial *trial)
{
    return compare(trial, true, true, false);
}

/* Whether the schema only wanted another kind of value. */
static bool is_about_kind(const struct violation *violation)
{
    static const char *const keywords[] = {"type", "const", "enum", "anyOf", "oneOf"};

    for (size_t i = 0; i < COUNT_OF(keywords); i++)
        if (strcmp(violation->keyword, keywords[i]) == 0)
            return strcmp(violation->where, "$") == 0;
    return false;
}

/* Text that spells JSON has two readings. One must fit, and the other may miss only by its kind: else "3"
 * would pass `minimum: 5` for being a string. */
static enum match text_fits(struct violation *out, struct trial *trial, const struct schema *schema)
{
    enum match as_text = schema_validate(out, trial->arena, schema, trial->subject);
    const struct value *spelled;
    struct violation other;

    if (as_text == MATCH_UNKNOWN || (as_text == MATCH_NO && !is_about_kind(out)))
        return as_text;
    if ((trial->detail = memory_budget_read_json(&spelled, trial->arena, value_bytes(trial->subject))))
        return MATCH_UNKNOWN;
    if (!spelled || spelled->type == VALUE_STRING)
        return as_text;

    enum match as_json = schema_validate(&other, trial->arena, schema, spelled);

    if (as_json == MATCH_YES || (as_json == MATCH_NO && as_text == MATCH_YES && is_about_kind(&other)))
        return MATCH_YES;
    *out = other;
    return as_json;
}

static enum match fits_schema(struct trial *trial)
{
    const struct schema *schema = schema_of(trial->operand);
    struct violation violation;

    if (!schema) {
        trial->detail = "a schema must be known when the contract is loaded";
        return MATCH_UNKNOWN;
    }

    enum match match = trial->kind == SUBJECT_TEXT
                           ? text_fits(&violation, trial, schema)
                           : schema_validate(&violation, trial->arena, schema, trial->subject);

    if (match != MATCH_YES && !trial->detail)
        trial->detail = arena_printf(trial->arena, "a value that fits the schema [%s]",
                                     violation_describe(trial->arena, &violation));
    return match;
}

static const struct operation {
    const char *name, *phrase;
    enum match (*test)(struct trial *);
} operations[] = {
    {"equals", "", equals},
    {"not_equals", "a value other than ", not_equals},
    {"one_of", "one of ", one_of},
    {"matches", "a match for ", matches},
    {"contains", "a value that contains ", contains},
    {"exists", "exists: ", exists},
    {"type", "the type ", type},
    {"length", "a length of ", length},
    {"gt", "more than ", greater},
    {"ge", "at least ", at_least},
    {"lt", "less than ", less},
    {"le", "at most ", at_most},
    {"schema", "a value that fits the schema ", fits_schema},
};

static const struct operation *operation_named(const struct value *name)
{
    for (size_t i = 0; i < COUNT_OF(operations); i++)
        if (value_is_text(name, operations[i].name))
            return &operations[i];
    return NULL;
}

/* Whether the operator compares with a scalar, so that it is about each match and not about their list. */
static bool is_about_each(const struct operation *operation, const struct value *operand)
{
    if (operation->test == one_of) {
        FOR_ITEMS (choice, operand)
            if (value_is(choice, VALUE_LIST))
                return false;
        return true;
    }
    if (operation->test == equals || operation->test == not_equals)
        return !value_is(operand, VALUE_LIST);
    return operation->test != contains && operation->test != exists && operation->test != type &&
           operation->test != length && operation->test != fits_schema;
}

static enum match test_each(const struct operation *operation, struct trial *trial)
{
    const struct value *matches = trial->subject;

    trial->kind = SUBJECT_JSON;
    FOR_ITEMS (each, matches) {
        trial->subject = each;
        enum match match = operation->test(trial);

        if (match != MATCH_YES)
            return match;
    }
    return match_if(matches->count > 0);
}

static enum match apply(const char **why, const struct operation *operation, struct trial trial)
{
    bool is_each = trial.kind == SUBJECT_MATCHES && trial.subject && is_about_each(operation, trial.operand);
    enum match match = MATCH_NO;

    if (is_each)
        match = test_each(operation, &trial);
    else if (trial.subject || operation->test == exists)
        match = operation->test(&trial);
    if (match == MATCH_YES)
        return match;
    *why = trial.detail;
    if (!*why)
        *why =
            arena_printf(trial.arena, "%s%s%s", operation->phrase, json_describe(trial.arena, trial.operand),
                         is_each ? " in each match, and at least one" : "");
    return match;
}

/* A mapping that a template put here came from a response, and is a value whatever its members are called. */
static bool is_operator_map(const struct value *matcher)
{
    FOR_MEMBERS (member, matcher)
        if (!operation_named(member->key) || !member->key->place.source)
            return false;
    return matcher->type == VALUE_MAP && matcher->count > 0;
}

enum match matcher_test(const char **why, struct arena *arena, const struct value *matcher,
                        const struct value *subject, enum subject_kind kind)
{
    if (!is_operator_map(matcher))
        return apply(why, &operations[0], (struct trial){arena, subject, matcher, kind, NULL});
    FOR_MEMBERS (member, matcher) {
        enum match match = apply(why, operation_named(member->key),
                                 (struct trial){arena, subject, member->value, kind, NULL});

        if (match != MATCH_YES)
            return match;
    }
    return MATCH_YES;
}
