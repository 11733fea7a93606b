/* Other valid values for a request: those of `vary`, or ones derived from the request itself. */
#include "generators.h"

#include "kontrak/data/jsonpath.h"
#include "kontrak/data/number.h"

#include <ctype.h>
#include <string.h>

enum { MAX_DERIVED_EDITS = 25, FEWEST_PHONE_DIGITS = 7 };

static bool is_phone_number(const char *name, const char *text)
{
    static const char *const words[] = {"phone", "mobile", "msisdn", "whatsapp", "sms", "fax", NULL};
    size_t digits = 0;

    for (const char *at = text; *at; at++)
        digits += isdigit((unsigned char)*at) != 0;
    if (digits < FEWEST_PHONE_DIGITS)
        return false;
    return name_has_any(name, words) || strchr(text, '+') || *text == '(' ||
           (*text == '0' && !text[strspn(text, "0123456789 -")]);
}

/* Another such value would reach another person or host, or leave the test mode. */
static bool must_stay(const char *name, const struct value *value)
{
    static const char *const modes[] = {"test", "sandbox", "live", "dry", "simulat", NULL};
    static const char *const hosts[] = {"host", "domain", "url", "uri", NULL};

    if (value->type == VALUE_BOOLEAN || value_is_text(value, "true") || value_is_text(value, "false"))
        return name_has_any(name, modes);
    if (is_phone_number(name, value->text))
        return true;
    return value->type == VALUE_STRING && (strstr(value->text, "://") || strchr(value->text, '@') ||
                                           strncmp(value->text, "www.", 4) == 0 || name_has_any(name, hosts));
}

/* It keeps its length and its kinds of character, so that it is likely to be as valid. */
static const struct value *next_text(struct arena *arena, const struct value *string)
{
    char *text = arena_copy(arena, string->text, string->count);

    for (size_t i = string->count; i-- > 0;) {
        if (!isalnum((unsigned char)text[i]))
            continue;
        text[i] = (char)(strchr("9zZ", text[i]) ? text[i] - 1 : text[i] + 1);
        return value_from_bytes(arena, (struct bytes){text, string->count});
    }
    return value_string(arena, arena_printf(arena, "%sa", text));
}

/* The next text after a currency's code is no currency. */
static const struct value *other_currency(struct arena *arena, const char *code)
{
    bool is_lower = islower((unsigned char)*code);

    if (strcasecmp(code, "usd") == 0)
        return value_string(arena, is_lower ? "eur" : "EUR");
    return value_string(arena, is_lower ? "usd" : "USD");
}

/* NULL if it is to stay as it is. */
static const struct value *other_value(struct case_input *input, const char *name,
                                       const struct value *written)
{
    const struct value *value = case_known_value(input, written);
    struct arena *arena = input->arena;

    if (!value_is_scalar(value) || value->type == VALUE_NULL || must_stay(name, value))
        return NULL;
    if (value->type == VALUE_NUMBER)
        return value_number(arena, number_plus_one(arena, value->text));
    if (template_is_in(written) && strstr(written->text, "${"))
        return NULL;
    if (value->type == VALUE_BOOLEAN)
        return value_is_true(value) ? &value_false : &value_true;
    if (value_is_text(value, "true") || value_is_text(value, "false"))
        return value_string(arena, value_is_text(value, "true") ? "false" : "true");
    if (strcasestr(name, "currency") && value->count == strlen("usd") && isalpha((unsigned char)*value->text))
        return other_currency(arena, value->text);
    return next_text(arena, value);
}

/* Adds each member that may change to `found`, by its JSONPath. */
static void find_others(struct value *found, struct case_input *input, const struct value *node,
                        const char *path, const char *name)
{
    struct arena *arena = input->arena;
    const struct value *known = case_known_value(input, node), *other = other_value(input, name, node);

    if (other && !value_is_text(value_at(input->section, "idempotency.key"), path))
        value_add(arena, found, value_string(arena, path), other);
    for (size_t i = 0; known->type == VALUE_LIST && i < known->count; i++)
        find_others(found, input, known->items[i], arena_printf(arena, "%s[%zu]", path, i), name);
    FOR_MEMBERS (member, known)
        if (!member->key->is_template)
            find_others(found, input, member->value, jsonpath_member(arena, path, value_bytes(member->key)),
                        member->key->text);
}

static const struct value *others_in_body(struct case_input *input)
{
    struct value *found = value_map(input->arena);

    if (case_body(input))
        find_others(found, input, case_body(input), "$", "");
    return found;
}

const struct value *cases_free_strings(struct case_input *input)
{
    struct value *strings = value_map(input->arena);
    struct error ignored;

    FOR_MEMBERS (other, others_in_body(input)) {
        const struct jsonpath *path;

        if (other->value->type != VALUE_STRING || strings->count == MAX_DERIVED_EDITS ||
            jsonpath_parse(&path, input->arena, value_bytes(other->key), &ignored) < 0)
            continue;

        const struct value *present = value_item(jsonpath_select(input->arena, path, case_body(input)), 0);

        if (present)
            value_add(input->arena, strings, other->key, present);
    }
    return strings;
}

static void add_edit(struct case_input *input, const struct member *edit, bool is_derived)
{
    struct value *the_case = case_add(input, "another %s", edit->key->text);
    struct value *edits = value_map(input->arena), *outcomes = value_list(input->arena);

    /* The key itself, since it may hold a template. */
    value_add(input->arena, edits, edit->key, edit->value);
    value_append(input->arena, outcomes, value_string(input->arena, "mismatch"));
    /* The judge then warns of a replay, and the probe fails a second effect. */
    if (value_is_text(value_at(input->section, "idempotency.replayed_mismatch"), "warn")) {
        value_append(input->arena, outcomes, value_string(input->arena, "success"));
        value_append(input->arena, outcomes, value_string(input->arena, "replay"));
    }
    case_set(input, the_case, "edits", edits);
    case_set(input, the_case, "is_derived", is_derived ? &value_true : &value_false);
    case_set_text(input, the_case, "if_refused", is_derived ? "skip" : "inconclusive");
    case_set(input, the_case, "outcomes", outcomes);
}

void cases_vary(struct case_input *input)
{
    const struct value *vary = value_get(input->section, "vary"),
                       *others = vary ? NULL : others_in_body(input);

    FOR_MEMBERS (edit, vary)
        add_edit(input, edit, false);
    /* Numbers first, since they are the likeliest to be valid and to matter. */
    FOR_MEMBERS (edit, others)
        if (edit->value->type == VALUE_NUMBER && input->cases->count < MAX_DERIVED_EDITS)
            add_edit(input, edit, true);
    FOR_MEMBERS (edit, others)
        if (edit->value->type != VALUE_NUMBER && input->cases->count < MAX_DERIVED_EDITS)
            add_edit(input, edit, true);
}

static void cases_query_values(struct case_input *input)
{
    const struct value *key = value_at(input->section, "idempotency.key.query");

    cases_none(input, NULL, "the request's query has no value that can be changed");
    FOR_MEMBERS (parameter, value_at(input->section, "request.query")) {
        const char *name = parameter->key->text;
        const struct value *other = other_value(input, name, parameter->value);

        if (other && !parameter->key->is_template && !value_has_text(key, parameter->key) &&
            input->cases->count < MAX_DERIVED_EDITS)
            case_set(input, case_add(input, "another %s", name), "query", case_map_of(input, name, other));
    }
}

const struct generator edits_generators[] = {
    {"vary", cases_vary},
    {"query-values", cases_query_values},
    {0},
};
