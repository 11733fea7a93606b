#include "kontrak/result/notes.h"

#include "kontrak/result/field.h"
#include "kontrak/result/verdict.h"

static const char *before_subject(const json_t *object)
{
    return *field_text(object, "subject") ? " for " : "";
}

static void note_waiver(json_t *notes, const json_t *waiver, bool is_shard)
{
    const char *check = field_text(waiver, "check"), *subject = field_text(waiver, "subject");

    if (field_is(waiver, "status", "expired"))
        json_array_append_new(
            notes, json_sprintf("The waiver of %s%s%s expired after %s, and waives nothing.", check,
                                before_subject(waiver), subject, field_text(waiver, "until")));
    /* Another shard may have used it. */
    else if (field_is(waiver, "status", "unused") && !is_shard)
        json_array_append_new(notes, json_sprintf("The waiver of %s%s%s is unused: no such check failed.",
                                                  check, before_subject(waiver), subject));
}

static json_t *derived_notes(const json_t *result)
{
    json_t *notes = json_array();
    const json_t *each;
    size_t i;

    json_array_foreach (json_object_get(result, "missing_shards"), i, each)
        json_array_append_new(notes,
                              json_sprintf("The result of shard %.0f is missing.", json_number_value(each)));
    json_array_foreach (json_object_get(result, "checks"), i, each)
        if (verdict_lacks_required(each))
            json_array_append_new(notes, json_sprintf("%s%s%s is required, but was not judged.",
                                                      field_text(each, "id"), before_subject(each),
                                                      field_text(each, "subject")));
    json_array_foreach (json_object_get(result, "waivers"), i, each)
        note_waiver(notes, each, json_object_get(result, "shard"));
    return notes;
}

void notes_derive(json_t *result)
{
    json_t *derived = derived_notes(result);

    json_array_extend(json_object_get(result, "notes"), derived);
    json_decref(derived);
}

void notes_drop_derived(json_t *result)
{
    json_t *derived = derived_notes(result), *notes = json_object_get(result, "notes");
    const json_t *note;
    size_t i;

    json_array_foreach (derived, i, note)
        for (size_t at = json_array_size(notes); at-- > 0;)
            if (json_equal(json_array_get(notes, at), note))
                json_array_remove(notes, at);
    json_decref(derived);
}
