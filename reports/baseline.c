#include "baseline.h"

static const struct {
    const char *key, *label;
} standings[] = {
    {"new", "new"}, {"known", "known"}, {"fixed", "fixed"}, {"gone", "gone"}, {"unjudged", "not judged"},
};

static void add_entry(struct buffer *out, const json_t *entry)
{
    const json_t *cases = json_object_get(entry, "cases"), *name;
    size_t i;

    buffer_printf(out, "%s%s%s", out->length ? ", " : "", field_text(entry, "id"),
                  prefixed(out->arena, "@", field_text(entry, "subject")));
    json_array_foreach (cases, i, name)
        buffer_printf(out, "%s%s", i ? "; " : " (", json_is_string(name) ? json_string_value(name) : "");
    if (json_array_size(cases) > 0)
        buffer_add_char(out, ')');
}

const struct detail *baseline_details(struct arena *arena, const json_t *result, size_t most_named)
{
    struct detail *details = ARENA_ARRAY(arena, struct detail, COUNT_OF(standings) + 1), *next = details;

    for (size_t i = 0; i < COUNT_OF(standings); i++) {
        const json_t *entries = json_object_get(json_object_get(result, "baseline"), standings[i].key);
        size_t count = json_array_size(entries);
        struct buffer text = buffer_new(arena);

        for (size_t at = 0; at < count && at < most_named; at++)
            add_entry(&text, json_array_get(entries, at));
        if (count > most_named)
            buffer_printf(&text, " and %zu more", count - most_named);
        if (count > 0)
            *next++ = (struct detail){standings[i].label, text.data, DETAIL_PROSE};
    }
    return details;
}

const char *baseline_summary(struct arena *arena, const json_t *result)
{
    const json_t *baseline = json_object_get(result, "baseline");

    if (!baseline)
        return "";
    return arena_printf(arena, "baseline: %zu new, %zu known, %zu fixed",
                        json_array_size(json_object_get(baseline, "new")),
                        json_array_size(json_object_get(baseline, "known")),
                        json_array_size(json_object_get(baseline, "fixed")));
}
