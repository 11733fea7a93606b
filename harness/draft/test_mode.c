/* Flags that choose between a test and the real thing. */
#include "parts.h"

#include "sample.h"

#include <string.h>

static const char test_words[] =
    "test testmode istest testing sandbox sandboxmode issandbox sandboxed staging";
static const char live_words[] = "live livemode islive production prod";
static const char filler_words[] = "x is use in mode flag enable enabled env environment only";

/* How a flag may be spelt: off, then on. */
static const char *const spellings[][2] = {
    {"false", "true"}, {"0", "1"}, {"no", "yes"}, {"off", "on"}, {"N", "Y"}};

bool test_mode_is_name(struct arena *arena, const char *name)
{
    return words_meet(arena, test_words, name) || words_meet(arena, live_words, name) ||
           words_have("mode env environment stage", words_last(arena, name));
}

/* For a field such as `environment`, which names its side. */
static const struct value *named_side(const struct facets *facets, const struct value *now)
{
    const char *side = words_folded(facets->arena, value_text(now));

    if (words_have(test_words, side))
        return now;
    FOR_ITEMS (choice, facets_keyword(facets, "enum"))
        if (words_have(test_words, words_folded(facets->arena, value_text(choice))))
            return choice;
    if (!words_have(live_words, side))
        return NULL;
    const struct value *test = value_string(facets->arena, words_have("live", side) ? "test" : "sandbox");

    return sample_suits(facets, test) ? test : NULL;
}

static const struct value *switched(const struct facets *facets, const struct value *now, bool is_on)
{
    struct arena *arena = facets->arena;
    struct value *tries = value_list(arena);

    for (size_t i = 0; now && now->type == VALUE_STRING && i < COUNT_OF(spellings); i++)
        if (strcasecmp(now->text, spellings[i][0]) == 0 || strcasecmp(now->text, spellings[i][1]) == 0)
            value_append(arena, tries, value_string(arena, spellings[i][is_on]));
    if (value_is_text(now, "0") || value_is_text(now, "1"))
        value_append(arena, tries, value_integer(arena, is_on));
    /* Any other text or number is not a flag, whatever its name. */
    if (tries->count == 0 && now && now->type != VALUE_BOOLEAN && now->type != VALUE_NULL &&
        !value_is_text(now, SAMPLE_TEXT))
        return NULL;
    value_append(arena, tries, is_on ? &value_true : &value_false);
    value_append(arena, tries, value_integer(arena, is_on));
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        value_append(arena, tries, value_string(arena, spellings[i][is_on]));
    FOR_ITEMS (value, tries)
        if (sample_suits(facets, value))
            return value;
    return NULL;
}

static bool is_boolean(const struct facets *facets, const struct value *now)
{
    return value_is(now, VALUE_BOOLEAN) ||
           value_has_text(facets_keyword(facets, "type"), value_string(facets->arena, "boolean"));
}

const struct value *test_mode_value(const struct facets *facets, const char *name, const struct value *now)
{
    struct arena *arena = facets->arena;
    char *rest = arena_strdup(arena, words_snake(arena, name));
    const char *last = "";
    size_t count = 0;

    if (!test_mode_is_name(arena, name) || (now && !value_is_scalar(now)))
        return NULL;
    for (const char *word; (word = strsep(&rest, "_"));) {
        if (!words_have(filler_words, word)) {
            last = word;
            count++;
        }
    }
    bool means_test = words_have(test_words, last), means_live = words_have(live_words, last);
    const struct value *side = named_side(facets, now);

    if (side || (!means_test && !means_live))
        return side;
    /* As with time_to_live. */
    if (count > 1 && !is_boolean(facets, now) && !words_meet(arena, "x mode", name))
        return NULL;
    return switched(facets, now, means_test != words_meet(arena, "no not skip disable bypass", name));
}

static const struct value *set_flags(const struct facets *facets, const struct value *value, bool adds)
{
    struct arena *arena = facets->arena;

    if (value_is_scalar(value))
        return value;
    struct value *twin = value_clone(arena, value);

    for (size_t i = 0; twin->type == VALUE_LIST && i < twin->count; i++) {
        struct facets item = facets_of_item(facets, i);

        twin->items[i] = set_flags(&item, twin->items[i], adds);
    }
    if (twin->type == VALUE_LIST)
        return twin;
    for (struct member *member = twin->members; member && member < twin->members + twin->count; member++) {
        struct facets inner = facets_of_member(facets, value_bytes(member->key));
        const struct value *flag = test_mode_value(&inner, member->key->text, member->value);

        member->value = flag ? sample_copy(arena, flag) : set_flags(&inner, member->value, adds);
    }
    FOR_ITEMS (name, facets_names(facets, "properties")) {
        if (!adds || value_get(twin, name->text) || !test_mode_is_name(arena, name->text))
            continue;
        struct facets inner = facets_of_member(facets, value_bytes(name));
        const struct value *flag = test_mode_value(&inner, name->text, NULL);

        if (flag && !value_is_true(facets_keyword(&inner, "readOnly")))
            value_set(arena, twin, name->text, sample_copy(arena, flag));
    }
    return twin;
}

void test_mode_set(struct body *body)
{
    struct facets facets = body_facets(body);
    struct body changed = *body;

    if (!body->value)
        return;
    changed.value = set_flags(&facets, body->value, true);
    /* A flag that was added may belong to another branch of the schema. */
    if (body_misfit(&changed) && !body_misfit(body))
        changed.value = set_flags(&facets, body->value, false);
    *body = changed;
}
