/* Strings and numbers to try for a field, from its format, its name and its bounds. */
#include "kontrak/draft/words.h"
#include "sample.h"

#include "kontrak/data/number.h"

#include <math.h>
#include <string.h>

enum { MAX_TEXT_LENGTH = 4096, READABLE_STRETCH = 3, SMALL_AMOUNT = 10, LARGE_AMOUNT = 1000 };

/* By a format, or by the words of a field's name. */
static const struct {
    const char *signs, *text;
} known_texts[] = {
    {"birth birthday birthdate dob", "1990-01-31"},
    {"datetime timestamp at", "2030-01-31T09:30:00Z"},
    {"date", "2030-01-31"},
    {"time", "09:30:00Z"},
    {"duration", "P1D"},
    {"email idnemail", "buyer@" SAMPLE_HOST},
    {"uri url iri urireference", "https://" SAMPLE_HOST "/"},
    {"hostname domain", SAMPLE_HOST},
    {"uuid uuid4 guid", "7b1f6c52-3d0e-4a9b-8c47-5e2a90d1f634"},
    {"ipv4 ip", "192.0.2.1"},
    {"ipv6", "2001:db8::1"},
    {"byte base64", "ZXhhbXBsZQ=="},
    {"currency", "USD"},
    {"country", "US"},
    {"locale language", "en-US"},
    {"phone mobile", "+12025550123"},
    {"password", "Example-passw0rd"},
    {"int32 int64 quantity", "1"},
    {"decimal amount price total", "10.00"},
};

bool is_amount_name(struct arena *arena, const char *name)
{
    return words_meet(arena, "amount value price total cents quantity qty", name);
}

static void add_text(struct value *texts, struct arena *arena, const char *text)
{
    if (text)
        value_append(arena, texts, value_string(arena, text));
}

static const char *sized_text(const struct facets *facets, size_t least, size_t serial)
{
    const struct value *most = facets_keyword(facets, "maxLength");
    struct buffer text = buffer_new(facets->arena);

    if (serial > 0)
        buffer_printf(&text, "%zu", serial);
    buffer_add_string(&text, SAMPLE_TEXT);
    while (text.length < least)
        buffer_add_char(&text, 'x');
    if (most && value_size(most) < text.length)
        text.data[value_size(most)] = '\0';
    return text.data;
}

const struct value *sample_strings(const struct facets *facets, const char *name, size_t serial)
{
    struct arena *arena = facets->arena;
    const char *format = words_folded(arena, value_text(facets_keyword(facets, "format")));
    const char *pattern = value_text(facets_keyword(facets, "pattern"));
    size_t least = value_size(facets_keyword(facets, "minLength"));
    struct value *texts = value_list(arena);

    least = least < MAX_TEXT_LENGTH ? least : MAX_TEXT_LENGTH;
    for (size_t i = 0; i < COUNT_OF(known_texts); i++)
        if (words_have(known_texts[i].signs, format))
            add_text(texts, arena, known_texts[i].text);
    for (size_t i = 0; serial == 0 && i < COUNT_OF(known_texts); i++)
        if (words_meet(arena, known_texts[i].signs, name))
            add_text(texts, arena, known_texts[i].text);
    if (pattern && is_amount_name(arena, name))
        add_text(texts, arena, "10.00");
    add_text(texts, arena, sized_text(facets, least, serial));

    const char *shortest = pattern ? sample_pattern(arena, pattern, 0) : NULL;

    if (!shortest)
        return texts;
    size_t stretch = serial + (least > strlen(shortest) ? least - strlen(shortest) : 0);

    add_text(texts, arena, sample_pattern(arena, pattern, stretch + READABLE_STRETCH));
    add_text(texts, arena, sample_pattern(arena, pattern, stretch));
    add_text(texts, arena, arena_printf(arena, "%s%s", shortest, sized_text(facets, least, serial)));
    return texts;
}

/* NAN if there is none. In OpenAPI 3.0 the exclusive one is only a flag. */
static double bound_of(const struct facets *facets, const char *const keywords[2],
                       double (*tighter)(double, double))
{
    double bound = NAN;

    for (size_t i = 0; i < facets->count * 2; i++) {
        const struct value *given = value_get(schema_keywords(facets->items[i / 2]), keywords[i % 2]);

        if (value_is(given, VALUE_NUMBER))
            bound = tighter(bound, value_double(given));
    }
    return bound;
}

static struct value *numbers_of(struct arena *arena, const double *tries, size_t count)
{
    struct value *numbers = value_list(arena);

    for (size_t i = 0; i < count; i++) {
        const char *digits = arena_printf(arena, "%.15g", tries[i] + 0.0);

        if (number_is_valid(bytes_of(digits)))
            value_append(arena, numbers, value_number(arena, digits));
    }
    return numbers;
}

const struct value *sample_least_numbers(const struct facets *facets, double wanted)
{
    double low = bound_of(facets, (const char *const[]){"minimum", "exclusiveMinimum"}, fmax);
    double multiple = value_double(facets_keyword(facets, "multipleOf")), step = multiple > 0 ? multiple : 1;
    double first = ceil(fmax(low, wanted) / step) * step;
    double tries[] = {first, first + step};

    return numbers_of(facets->arena, tries, COUNT_OF(tries));
}

const struct value *sample_numbers(const struct facets *facets, const char *name, size_t serial)
{
    struct arena *arena = facets->arena;
    double low = bound_of(facets, (const char *const[]){"minimum", "exclusiveMinimum"}, fmax);
    double high = bound_of(facets, (const char *const[]){"maximum", "exclusiveMaximum"}, fmin);
    double multiple = value_double(facets_keyword(facets, "multipleOf")), step = multiple > 0 ? multiple : 1;
    double usual = words_meet(arena, "amount value price total cents", name) ? LARGE_AMOUNT : 1;
    double shift = (double)serial * step, first = ceil(low / step) * step, last = floor(high / step) * step;
    double tries[] = {ceil(usual / step) * step + shift,
                      fmin(usual, SMALL_AMOUNT) + shift,
                      first + shift,
                      first + step + shift,
                      last - step - shift,
                      last - shift,
                      (low + high) / 2};
    struct value *numbers = numbers_of(arena, tries, COUNT_OF(tries));

    /* A bound with more digits than a double holds. */
    if (value_is(facets_keyword(facets, "minimum"), VALUE_NUMBER))
        value_append(arena, numbers, facets_keyword(facets, "minimum"));
    return numbers;
}
