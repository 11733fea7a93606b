#include "out_of_range.h"

#include <math.h>
#include <string.h>

/* A larger body might be refused for its size. */
enum { LONGEST_TEXT = 10000, LONGEST_LIST = 1000 };

struct search {
    struct arena *arena;
    const struct facets *facets;
    const struct value *plain;
    struct value *found;
};

static const struct value *number_at(const struct search *search, const char *keyword)
{
    const struct value *value = facets_keyword(search->facets, keyword);

    return value_is(value, VALUE_NUMBER) ? value : NULL;
}

/* Past 2^53, many parsers cannot tell a number from its neighbour. */
static void add_number(struct search *search, const char *what, double number)
{
    struct arena *arena = search->arena;

    if (fabs(number) >= 0x1p53)
        return;
    const char *digits = arena_printf(arena, number == floor(number) ? "%.0f" : "%.15g", number);

    value_set(arena, search->found, what, value_number(arena, digits));
}

static void add_past_bound(struct search *search, const char *what, const char *inclusive,
                           const char *exclusive, double step)
{
    const struct value *bound = number_at(search, inclusive);

    if (number_at(search, exclusive))
        add_number(search, what, value_double(number_at(search, exclusive)));
    else if (bound && value_is_true(facets_keyword(search->facets, exclusive)))
        add_number(search, what, value_double(bound));
    else if (bound)
        add_number(search, what, value_double(bound) + step);
}

static void add_numbers(struct search *search)
{
    const struct value *multiple = number_at(search, "multipleOf");
    bool is_whole =
        !value_has_text(facets_keyword(search->facets, "type"), value_string(search->arena, "number"));
    double step = is_whole ? 1 : 0.01;

    if (multiple)
        step = value_double(multiple);
    add_past_bound(search, "below its minimum", "minimum", "exclusiveMinimum", -step);
    add_past_bound(search, "above its maximum", "maximum", "exclusiveMaximum", step);
    if (multiple && value_is(search->plain, VALUE_NUMBER) && (!is_whole || step > 1))
        add_number(search, "off its multipleOf", value_double(search->plain) + (is_whole ? 1 : step / 2));
}

/* The plain text, if it is known and each of its characters is one byte. */
static const char *plain_text(const struct search *search)
{
    if (!value_is(search->plain, VALUE_STRING) || search->plain->is_template || !*search->plain->text)
        return "a";
    for (const char *at = search->plain->text; *at; at++)
        if ((unsigned char)*at > 127)
            return "a";
    return search->plain->text;
}

/* Cut short, or with its last character repeated. */
static char *text_of_length(const struct search *search, size_t length)
{
    const char *plain = plain_text(search);
    size_t last = strlen(plain) - 1;
    char *text = ARENA_ARRAY(search->arena, char, length + 1);

    for (size_t i = 0; i < length; i++)
        text[i] = plain[i < last ? i : last];
    return text;
}

static void add_text(struct search *search, const char *what, const char *text)
{
    value_set(search->arena, search->found, what, value_string(search->arena, text));
}

static bool add_if_rejected(struct search *search, const char *keyword, const char *what, const char *text)
{
    struct violation ignored;

    for (size_t i = 0; i < search->facets->count; i++) {
        const struct schema *schema = search->facets->items[i];

        if (value_get(schema_keywords(schema), keyword) &&
            schema_validate(&ignored, search->arena, schema, value_string(search->arena, text)) == MATCH_NO) {
            add_text(search, what, text);
            return true;
        }
    }
    return false;
}

static void add_against_pattern(struct search *search, size_t length)
{
    for (const char *odd = "!a0 "; *odd; odd++) {
        char *text = text_of_length(search, length);

        text[length - 1] = *odd;
        if (add_if_rejected(search, "pattern", "against its pattern", text))
            break;
        text = memset(text, *odd, length);
        if (add_if_rejected(search, "pattern", "against its pattern", text))
            break;
    }
    add_if_rejected(search, "pattern", "with more after its pattern",
                    arena_printf(search->arena, "%s!", text_of_length(search, length)));
}

/* Only the formats that are asserted: the others reject nothing. */
static void add_against_format(struct search *search, size_t length)
{
    const struct value *format = facets_keyword(search->facets, "format");

    add_if_rejected(search, "format", "against its format",
                    memset(text_of_length(search, length), 'x', length));
    if (value_is_text(format, "date"))
        add_text(search, "on a day that does not exist", "2031-02-30");
    if (value_is_text(format, "date-time"))
        add_text(search, "on a day that does not exist", "2031-02-30T12:00:00Z");
}

static void add_texts(struct search *search)
{
    const struct value *longest = number_at(search, "maxLength");
    size_t shortest = value_size(number_at(search, "minLength")), length = strlen(plain_text(search));

    if (shortest > LONGEST_TEXT)
        return;
    if (shortest > 0)
        add_text(search, "too short", text_of_length(search, shortest - 1));
    if (longest && value_size(longest) <= LONGEST_TEXT)
        add_text(search, "too long", text_of_length(search, value_size(longest) + 1));
    if (length < shortest)
        length = shortest;
    add_against_pattern(search, length);
    if (value_has_text(facets_keyword(search->facets, "type"), value_string(search->arena, "string")) ||
        value_is(search->plain, VALUE_STRING))
        add_against_format(search, length);
}

/* An item for a list that the request leaves out or empty. */
static const struct value *made_up_item(const struct search *search, size_t index)
{
    struct facets item = facets_of_item(search->facets, index);
    const struct value *choices = facets_keyword(&item, "enum"), *type = facets_keyword(&item, "type");

    if (value_count(choices) > 0)
        return value_item(choices, index % value_count(choices));
    if (value_is_text(type, "integer") || value_is_text(type, "number"))
        return value_integer(search->arena, (long long)index + 1);
    if (value_is_text(type, "object"))
        return value_map(search->arena);
    return value_string(search->arena, arena_printf(search->arena, "item%zu", index));
}

static struct value *add_list(struct search *search, const char *what, size_t count)
{
    size_t known = value_is(search->plain, VALUE_LIST) ? search->plain->count : 0;
    bool is_set = value_is_true(facets_keyword(search->facets, "uniqueItems"));
    struct value *list = value_list(search->arena);

    for (size_t i = 0; i < count; i++) {
        if (i < known || (known > 0 && !is_set))
            value_append(search->arena, list, value_item(search->plain, i % known));
        else
            value_append(search->arena, list, made_up_item(search, i));
    }
    value_set(search->arena, search->found, what, list);
    return list;
}

static void add_lists(struct search *search)
{
    const struct value *most = number_at(search, "maxItems");
    size_t fewest = value_size(number_at(search, "minItems"));

    if (fewest > LONGEST_LIST)
        return;
    if (fewest > 0)
        add_list(search, "with too few items", fewest - 1);
    if (most && value_size(most) <= LONGEST_LIST)
        add_list(search, "with too many items", value_size(most) + 1);
    if (value_is_true(facets_keyword(search->facets, "uniqueItems"))) {
        struct value *list = add_list(search, "with an item twice", fewest > 2 ? fewest - 1 : 1);

        value_append(search->arena, list, value_item(list, 0));
    }
}

const struct value *out_of_range_values(const struct facets *facets, const struct value *plain)
{
    struct search search = {facets->arena, facets, plain, value_map(facets->arena)};

    add_numbers(&search);
    add_texts(&search);
    add_lists(&search);
    return search.found;
}
