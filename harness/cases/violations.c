/* Bodies that should be refused. For an edit, the step makes sure that the schema rejects the real body. */
#include "generators.h"
#include "out_of_range.h"

#include "kontrak/data/jsonpath.h"
#include "kontrak/schema/facets.h"

#include <string.h>

/* Fields that the request leaves out come last, and only until there are this many cases. */
enum { ENOUGH_CASES = 300, MAX_ABSENT_DEPTH = 3, MAX_ITEMS = 2 };

struct walk {
    struct case_input *input;
    bool is_form, does_absent_fields;
};

struct field {
    struct facets facets;
    const struct value *value; /* NULL if the request leaves it out */
    const char *path;
    size_t absent_depth;
};

static bool is_rejected(const struct field *field, size_t facet, const struct value *value)
{
    struct violation ignored;

    return facet < field->facets.count &&
           schema_validate(&ignored, field->facets.arena, field->facets.items[facet], value) == MATCH_NO;
}

/* An API may refuse a body of the wrong shape with one status and a value out of range with another, so only
 * the first kind has the label by which errors.consistent compares them. */
static const char wrong_shape[] = "invalid", wrong_value[] = "wrong";

static void add_case(const struct walk *walk, const char *path, const char *what, const struct value *value,
                     const char *label)
{
    struct case_input *input = walk->input;
    struct value *the_case = case_add(input, "%s %s", path, what);

    case_set(input, the_case, "edits", case_map_of(input, path, value));
    case_set(input, the_case, "removals", NULL);
    case_set_text(input, the_case, "label", label);
}

static bool add_edit(const struct walk *walk, const struct field *field, const char *what,
                     const struct value *value)
{
    bool is_rejected_somewhere = is_rejected(field, 0, value);

    /* A form is not judged again, so only the field's own schema counts, and not one of its branches. */
    for (size_t i = 1; !walk->is_form && !is_rejected_somewhere && i < field->facets.count; i++)
        is_rejected_somewhere = is_rejected(field, i, value);
    if (!is_rejected_somewhere || (field->value && value_equal(field->value, value)))
        return false;
    add_case(walk, field->path, what, value, wrong_shape);
    return true;
}

/* The likeliest to slip through is the right value in the wrong type. A form has only text. */
static void add_mistyped(const struct walk *walk, const struct field *field)
{
    struct arena *arena = walk->input->arena;
    bool is_spelled =
        !walk->is_form && (value_is(field->value, VALUE_NUMBER) || value_is(field->value, VALUE_BOOLEAN));

    if (facets_have_type(&field->facets, "integer") && !facets_have_type(&field->facets, "number")) {
        const char *whole = value_is(field->value, VALUE_NUMBER) && !strpbrk(field->value->text, ".eE")
                                ? field->value->text
                                : "1";

        add_edit(walk, field, "with a fraction", value_number(arena, arena_printf(arena, "%s.5", whole)));
    }
    if (!facets_have_type(&field->facets, "string") && facets_keyword(&field->facets, "type"))
        add_edit(walk, field, "as a string", value_string(arena, is_spelled ? field->value->text : "text"));
    else if (!walk->is_form && !add_edit(walk, field, "as a number", value_integer(arena, 12345)))
        add_edit(walk, field, "as an array", value_list(arena));
}

static void add_out_of_range(const struct walk *walk, const struct field *field)
{
    const struct value *plain = field->value ? case_known_value(walk->input, field->value) : NULL;

    FOR_MEMBERS (each, out_of_range_values(&field->facets, plain)) {
        /* In a form, an empty value is one that is left out. */
        if (!walk->is_form || (each->value->count > 0 && is_rejected(field, 0, each->value)))
            add_case(walk, field->path, each->key->text, each->value, wrong_value);
    }
}

static void add_unknown_member(const struct walk *walk, const struct field *object)
{
    struct arena *arena = walk->input->arena;

    if (value_is_text(facets_keyword(&object->facets, "additionalProperties"), "false") ||
        value_is_text(facets_keyword(&object->facets, "unevaluatedProperties"), "false"))
        add_case(walk, jsonpath_member(arena, object->path, bytes_of("kontrak_unknown")), "added",
                 value_string(arena, "text"), wrong_value);
}

static void add_wrong_values(const struct walk *walk, const struct field *field)
{
    struct arena *arena = walk->input->arena;
    const struct value *choices = facets_keyword(&field->facets, "enum");
    const struct value *choice = choices ? value_item(choices, 0) : facets_keyword(&field->facets, "const");

    add_mistyped(walk, field);
    if (!walk->is_form)
        add_edit(walk, field, "as null", &value_null);
    if (choice)
        add_edit(walk, field, "outside its enum",
                 choice->type == VALUE_NUMBER ? value_integer(arena, 987654321) : value_string(arena, "zzz"));
    else
        add_out_of_range(walk, field);
}

static void add_removal(const struct walk *walk, const struct field *field)
{
    struct case_input *input = walk->input;
    struct value *the_case = case_add(input, "%s left out", field->path), *paths = value_list(input->arena);

    value_append(input->arena, paths, value_string(input->arena, field->path));
    case_set(input, the_case, "edits", NULL);
    case_set(input, the_case, "removals", paths);
    case_set_text(input, the_case, "label", wrong_shape);
}

static void visit(const struct walk *walk, struct field field);

static void visit_member(const struct walk *walk, const struct field *parent, const struct value *name)
{
    struct field member = {facets_of_member(&parent->facets, value_bytes(name)),
                           value_get_bytes(parent->value, value_bytes(name)),
                           jsonpath_member(walk->input->arena, parent->path, value_bytes(name)), 0};

    member.absent_depth = member.value ? 0 : parent->absent_depth + 1;
    if (value_is_text(value_at(walk->input->section, "idempotency.key"), member.path) ||
        (!member.value && (!walk->does_absent_fields || walk->input->cases->count >= ENOUGH_CASES ||
                           value_is_true(facets_keyword(&member.facets, "readOnly")))))
        return;
    if (member.value && !walk->does_absent_fields &&
        value_has_text(facets_names(&parent->facets, "required"), name))
        add_removal(walk, &member);
    if (!member.value || !walk->does_absent_fields)
        add_wrong_values(walk, &member);
    visit(walk, member);
}

static void visit(const struct walk *walk, struct field field)
{
    struct arena *arena = walk->input->arena;

    field.value = field.value ? case_known_value(walk->input, field.value) : NULL;
    if (value_is(field.value, VALUE_MAP) && !walk->does_absent_fields)
        add_unknown_member(walk, &field);
    /* An object that is made up for one wrong member would be refused for the members that it lacks. */
    if (field.value ? field.value->type == VALUE_MAP
                    : field.absent_depth < MAX_ABSENT_DEPTH && !facets_keyword(&field.facets, "required")) {
        FOR_MEMBERS (member, field.value)
            if (!member->key->is_template)
                visit_member(walk, &field, member->key);
        FOR_ITEMS (name, facets_names(&field.facets, "properties"))
            if (!value_get_bytes(field.value, value_bytes(name)))
                visit_member(walk, &field, name);
    }
    for (size_t i = 0; i < MAX_ITEMS && value_item(field.value, i); i++) {
        struct field item = {facets_of_item(&field.facets, i), value_item(field.value, i),
                             arena_printf(arena, "%s[%zu]", field.path, i), 0};

        if (!walk->does_absent_fields)
            add_wrong_values(walk, &item);
        visit(walk, item);
    }
}

static void cases_violations(struct case_input *input)
{
    struct walk walk = {input, !value_at(input->section, "request.json"), false};
    struct field body = {.facets = {.arena = input->arena}, .value = case_body(input), .path = "$"};

    if (!body.value)
        return;
    facets_add(&body.facets, schema_of(value_get(input->section, "request_schema")));
    visit(&walk, body);
    walk.does_absent_fields = true;
    visit(&walk, body);
}

static void add_broken(struct case_input *input, bool updates, const struct value *outcome)
{
    struct value *the_case = case_add(input, "in %s", updates ? "an update" : "the request");

    case_set_text(input, the_case, "route", updates ? ".update" : "");
    case_set(input, the_case, "updates", updates ? &value_true : NULL);
    /* An update may need a version that only a read gives. */
    case_set(input, the_case, "reads", updates && value_get(input->section, "read") ? &value_true : NULL);
    case_set(input, the_case, "outcome", outcome);
}

/* The requests that have a JSON body to break. An update may be refused before its body is read. */
static void cases_broken_bodies(struct case_input *input)
{
    static const char *const refusals[] = {"malformed", "conflict", "not_found"};
    struct value *outcomes = value_list(input->arena);

    for (size_t i = 0; i < COUNT_OF(refusals); i++)
        value_append(input->arena, outcomes, value_string(input->arena, refusals[i]));
    add_broken(input, false, value_item(outcomes, 0));
    if (value_at(input->section, "update.json"))
        add_broken(input, true, outcomes);
}

const struct generator violations_generators[] = {
    {"broken-bodies", cases_broken_bodies},
    {"violations", cases_violations},
    {0},
};
