#include "kontrak/result/notes.h"

#include "kontrak/base/buffer.h"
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

static void note_left_behind(json_t *notes, const json_t *result)
{
    size_t ids = 0, unidentified = 0, i;
    const json_t *entry;

    json_array_foreach (json_object_get(result, "left_behind"), i, entry) {
        ids += json_array_size(json_object_get(entry, "ids"));
        unidentified += json_array_size(json_object_get(entry, "unidentified"));
    }
    if (ids + unidentified == 0)
        return;
    struct arena *arena = arena_new();
    struct buffer note = buffer_new(arena);

    buffer_printf(&note, "Left on the target: %zu resource%s", ids, ids == 1 ? "" : "s");
    if (unidentified > 0)
        buffer_printf(&note, ", and what %zu write%s may have made under an unknown id", unidentified,
                      unidentified == 1 ? "" : "s");
    buffer_add_string(&note, ". The JSON result lists them under left_behind.");
    json_array_append_new(notes, json_string(note.data));
    arena_free(arena);
}

static void note_trusted(json_t *notes, const json_t *result)
{
    struct arena *arena = arena_new();
    struct buffer ids = buffer_new(arena);
    const char *last = "";
    const json_t *check;
    size_t i;

    json_array_foreach (json_object_get(result, "checks"), i, check) {
        if (!field_is(check, "basis", "responses") || field_is(check, "id", last))
            continue;
        last = field_text(check, "id");
        buffer_printf(&ids, "%s%s", ids.length ? ", " : "", last);
    }
    if (ids.length > 0)
        json_array_append_new(
            notes, json_sprintf("Judged on responses alone, under trust_responses: %s.", ids.data));
    arena_free(arena);
}

static void note_baseline(json_t *notes, const json_t *result)
{
    const json_t *baseline = json_object_get(result, "baseline");

    if (baseline && !field_is(baseline, "contract_digest", field_text(result, "contract_digest")))
        json_array_append_new(notes, json_string("The baseline was made with another contract or target. "
                                                 "Its findings count by their check, subject and case."));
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
            json_array_append_new(notes, json_sprintf("%s%s%s" NOTE_OF_REQUIRED, field_text(each, "id"),
                                                      before_subject(each), field_text(each, "subject")));
    json_array_foreach (json_object_get(result, "waivers"), i, each)
        note_waiver(notes, each, json_object_get(result, "shard"));
    note_baseline(notes, result);
    note_trusted(notes, result);
    note_left_behind(notes, result);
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
    json_t *derived = derived_notes(result), *unwanted = json_object(), *kept = json_array(), *note;
    size_t i;

    json_array_foreach (derived, i, note)
        json_object_set(unwanted, json_string_value(note), note);
    json_array_foreach (json_object_get(result, "notes"), i, note)
        if (!json_object_get(unwanted, json_string_value(note)))
            json_array_append(kept, note);
    json_object_set_new(result, "notes", kept);
    json_decref(unwanted);
    json_decref(derived);
}
