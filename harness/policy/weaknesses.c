/* The ways in which a result can pass and say less than it seems to. */
#include "parts.h"

#include "kontrak/base/kept.h"
#include "kontrak/engine/catalogue.h"
#include "kontrak/result/field.h"

#include <string.h>

bool check_rests_on_responses(const json_t *check)
{
    /* A result of 0.1.0 says so only in the message. */
    return field_is(check, "basis", "responses") ||
           strstr(field_text(check, "message"), "with no probe for effects, ids and statuses decided");
}

static bool is_lowered(const json_t *check, const struct catalogue *catalogue, const json_t *own_levels)
{
    const char *id = field_text(check, "id");
    const struct value *built_in = check_named(catalogue->checks, id);

    if (!field_is(check, "level", "should") || field_is(check, "verdict", "skip"))
        return false;
    if (built_in)
        return !value_is_text(value_get(built_in, "level"), "should");
    return field_is(own_levels, id, "must");
}

static void add_if(json_t *weaknesses, const char *kind, json_t *check, bool is_so)
{
    if (is_so)
        json_array_append(json_object_get(weaknesses, kind), check);
}

int result_weaknesses(json_t **out, struct arena *arena, const json_t *result, struct error *err)
{
    static const char on_responses[] = "judged on responses alone";
    json_t *own_levels = json_kept(arena, json_object()), *check;
    struct catalogue catalogue;
    size_t i;

    if (catalogue_load(&catalogue, arena, err) < 0)
        return -1;
    json_array_foreach (json_object_get(json_object_get(result, "contract"), "checks"), i, check)
        json_object_set(own_levels, field_text(check, "id"), json_object_get(check, "level"));
    *out = json_kept(arena, json_pack("{s[] s[] s[] s[]}", "deselected", "waived", "lowered", on_responses));
    json_array_foreach (json_object_get(result, "checks"), i, check) {
        add_if(*out, "deselected", check, field_is(check, "reason", "deselected"));
        add_if(*out, "waived", check, field_is(check, "verdict", "waived"));
        add_if(*out, "lowered", check, is_lowered(check, &catalogue, own_levels));
        add_if(*out, on_responses, check, check_rests_on_responses(check));
    }
    return 0;
}
