/* Where a document's errors have their code, message and request id. */
#include "parts.h"

#include "kontrak/draft/names.h"

#include <string.h>

const struct error_part error_parts[ERROR_PART_COUNT] = {
    {"code",
     "error.code errorcode code errors.0.code errors.0.errorcode error.errorcode error.type errortype"},
    {"message", "error.message message errormessage errordescription errors.0.message errors.0.detail detail "
                "title error.detail errors.0.title"},
    {"request_id", "error.requestid requestid meta.requestid debugid correlationid"},
    {"retryable", "error.retryable retryable error.retriable retriable"},
};

/* Where errors that have no code of their own say what kind they are. */
static const char fallback_codes[] = "detail.0.type";

/* The refusals that the enabled operations document with a body. */
struct refusals {
    struct field *fields;
    size_t count;
    struct content shared; /* has a schema if they all have this one */
    bool are_general;      /* they stand for more than one status */
};

static void add_refusals(struct refusals *refusals, struct openapi *api, const struct endpoint *endpoint)
{
    struct nodes responses = endpoint_responses(api, endpoint, "4");
    size_t before = refusals->count;

    if (responses.count == 0)
        responses = endpoint_responses(api, endpoint, "d");
    for (size_t i = 0; i < responses.count; i++) {
        struct content content = content_of(api, responses.items[i]);
        struct field field = field_of_response(api, responses.items[i]);

        if (!field.path)
            continue;
        if (refusals->count == 0)
            refusals->shared = content;
        else if (!content.schema || !refusals->shared.schema ||
                 !value_equal(schema_keywords(content.schema), schema_keywords(refusals->shared.schema)))
            refusals->shared.schema = NULL;
        ARENA_PUSH(api->arena, refusals->fields, refusals->count, field);
    }
    if (refusals->count - before > 1 || endpoint_has_status(endpoint, "default") ||
        endpoint_has_status(endpoint, "4XX"))
        refusals->are_general = true;
}

static struct field first_field(struct field from, const char *places)
{
    char *rest = arena_strdup(from.facets.arena, places);

    for (const char *place; (place = strsep(&rest, " "));) {
        struct field field = field_at(from, place);

        if (field.path && !facets_keyword(&field.facets, "properties"))
            return field;
    }
    return (struct field){0};
}

/* `is_backed` says that another of the errors has the part in a usual place. */
static struct field find_part(const struct error_part *part, struct field error, bool is_backed)
{
    struct field field = first_field(error, part->places);

    if (field.path || strcmp(part->key, "code") != 0)
        return field;
    /* Beside a debug id, `name` names the error and not a thing. */
    if (field_at(error, "debugid").path)
        return first_field(error, "name");
    return is_backed ? first_field(error, fallback_codes) : field;
}

static bool is_in_a_success(const struct draft *draft, const struct error_part *part, const char *path)
{
    for (size_t i = 0; i < draft->operation_count; i++) {
        const char *found = draft->operations[i].response.path
                                ? find_part(part, draft->operations[i].response, false).path
                                : NULL;

        if (found && strcmp(found, path) == 0)
            return true;
    }
    return false;
}

/* The places of a part in all the refusals. *doubt says why a check could not rely on them. */
static const struct value *locate(const char **doubt, const struct draft *draft,
                                  const struct error_part *part, const struct refusals *refusals)
{
    struct value *paths = value_list(draft->arena);
    bool is_code = strcmp(part->key, "code") == 0, is_backed = false;

    for (size_t i = 0; i < refusals->count; i++)
        is_backed = is_backed || first_field(refusals->fields[i], part->places).path;
    for (size_t i = 0; i < refusals->count; i++) {
        struct field field = find_part(part, refusals->fields[i], is_backed);

        if (!field.path || field.is_optional ||
            (!is_code && paths->count > 0 && !value_is_text(paths->items[0], field.path)))
            *doubt = "The document does not promise this in every error.";
        if (!field.path || value_has_text(paths, value_string(draft->arena, field.path)))
            continue;
        if (is_code && is_in_a_success(draft, part, field.path))
            *doubt = "A success has this field too, which errors.not-in-success would report.";
        value_append(draft->arena, paths, value_string(draft->arena, field.path));
    }
    return is_code && paths->count > 1 ? paths : value_item(paths, 0);
}

struct section {
    struct value *entries, *stubs, *doubts;
};

static void put(struct arena *arena, const struct section *section, const char *key,
                const struct value *value, const char *doubt)
{
    if (!value)
        return;
    value_set(arena, doubt ? section->stubs : section->entries, key, value);
    if (doubt)
        value_set(arena, section->doubts, key, value_string(arena, doubt));
}

/* An empty `errors:` would take away that of a preset. */
static void write_section(struct draft *draft, const struct section *section)
{
    const char *hint = "Say where every error has its code and message; the document leaves that open.";

    if (section->entries->count == 0) {
        if (section->stubs->count > 0)
            yaml_writer_stub(&draft->writer, hint, "errors", section->stubs);
        else if (!value_get(draft->preset_keys, "errors"))
            yaml_writer_stub(&draft->writer, hint, "errors",
                             tree_of(draft->arena, "{code: $.error.code, message: $.error.message}"));
        return;
    }
    yaml_writer_open(&draft->writer, "errors");
    FOR_MEMBERS (entry, section->entries)
        yaml_writer_entry(&draft->writer, entry->key->text, entry->value);
    FOR_MEMBERS (stub, section->stubs)
        yaml_writer_stub(&draft->writer, value_text(value_get(section->doubts, stub->key->text)),
                         stub->key->text, stub->value);
    yaml_writer_close(&draft->writer);
}

void write_errors(struct draft *draft)
{
    struct arena *arena = draft->arena;
    struct section section = {value_map(arena), value_map(arena), value_map(arena)};
    struct refusals refusals = {0};
    bool only_has_422 = false;

    for (size_t i = 0; i < draft->operation_count; i++) {
        const struct endpoint *endpoint = draft->operations[i].endpoint;

        add_refusals(&refusals, &draft->api, endpoint);
        only_has_422 =
            only_has_422 || (endpoint_has_status(endpoint, "422") && !endpoint_has_status(endpoint, "400"));
    }
    for (const struct error_part *part = error_parts; part < error_parts + ERROR_PART_COUNT; part++) {
        const char *doubt = NULL;
        const struct value *location = locate(&doubt, draft, part, &refusals);

        if (!value_get(value_get(draft->preset_keys, "errors"), part->key))
            put(arena, &section, part->key, location, doubt);
    }
    if (refusals.shared.schema && refusals.shared.pointer && !draft->api.is_swagger)
        put(arena, &section, "schema", schema_reference(arena, &refusals.shared),
            refusals.are_general ? NULL : "The document gives this for one status only.");
    if (only_has_422)
        put(arena, &section, "malformed", tree_of(arena, "[400, 422]"), NULL);
    write_section(draft, &section);
}
