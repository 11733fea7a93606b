#include "scheme.h"

#include "kontrak/base/clock.h"
#include "kontrak/base/suggest.h"
#include "kontrak/data/json.h"

#include <string.h>

static const char *const slot_names[SLOT_COUNT] = {
    [SLOT_BODY] = "body",
    [SLOT_TIMESTAMP] = "timestamp",
    [SLOT_EVENT_ID] = "event_id",
    [SLOT_URL] = "url",
    [SLOT_EVENT_TYPE] = "event_type",
    [SLOT_METHOD] = "method",
    [SLOT_PATH] = "path",
    [SLOT_AUTHORITY] = "authority",
    [SLOT_TOKEN] = "token",
    [SLOT_SORTED_FORM] = "sorted_form",
    [SLOT_KEY_ID] = "key_id",
    [SLOT_SECRET] = "secret",
    [SLOT_SIGNATURE] = "signature",
    [SLOT_SIGNATURES] = "signatures",
};

const char *const encoding_names[] = {"hex", "base64", "base64url", NULL};

struct layout_reader {
    struct arena *arena;
    struct place place;
    enum slot last;
    const struct scope *variables;
    struct error *err;
};

int layout_path(const struct jsonpath **out, struct arena *arena, struct bytes text, struct place place,
                struct error *err)
{
    if (jsonpath_parse(out, arena, text, err) < 0) {
        err->place = place;
        return -1;
    }
    if (!jsonpath_is_singular(*out) || text.length == 1)
        return error_at(err, place, "this path must name one member of the body, as $.data.id does");
    return 0;
}

static int read_digest(struct piece *out, const struct template_part *part,
                       const struct layout_reader *reader)
{
    out->slot = SLOT_DIGEST;
    for (size_t i = 0; part->argument_count == 1 && encoding_names[i]; i++) {
        out->encoding = (enum encoding)i;
        if (strcmp(part->arguments[0], encoding_names[i]) == 0)
            return 0;
    }
    return error_at(reader->err, reader->place, "body_sha256() takes 'hex', 'base64' or 'base64url'");
}

static int read_time(struct piece *out, const struct template_part *part, const struct layout_reader *reader)
{
    if (part->argument_count == 0 || !strchr(part->arguments[0], '%'))
        return error_at(reader->err, reader->place,
                        "time() takes a strftime format, as in time('%%Y-%%m-%%dT%%H:%%M:%%SZ')");
    out->slot = SLOT_TIME;
    out->text = bytes_of(part->arguments[0]);
    if (part->argument_count > 1 && !clock_parse_offset(&out->offset, part->arguments[1]))
        return error_at(reader->err, reader->place, "the offset of time() is written like '+07:00'");
    return 0;
}

static int read_call(struct piece *out, const struct template_part *part, const struct layout_reader *reader)
{
    struct suggestion suggestion = {.typed = part->name};

    if (strcmp(part->name, "body_sha256") == 0)
        return read_digest(out, part, reader);
    if (strcmp(part->name, "time") == 0)
        return read_time(out, part, reader);
    suggestion_offer(&suggestion, "field");
    suggestion_offer(&suggestion, "body_sha256");
    suggestion_offer(&suggestion, "time");
    if (strcmp(part->name, "field") != 0)
        return error_at(reader->err, reader->place, "a signature has no function %s()%s", part->name,
                        suggestion_hint(reader->arena, &suggestion));
    if (part->argument_count != 1)
        return error_at(reader->err, reader->place, "field() takes one JSONPath, as in field('$.id')");
    out->slot = SLOT_FIELD;
    return layout_path(&out->field, reader->arena, bytes_of(part->arguments[0]), reader->place, reader->err);
}

static int read_variable(struct piece *out, const char *name, const struct layout_reader *reader)
{
    struct value *reference = value_string(reader->arena, arena_printf(reader->arena, "${%s}", name));
    struct suggestion suggestion = {.typed = name};

    reference->is_template = true;
    reference->place = reader->place;
    if (template_text(&out->text, reader->arena, reference, reader->variables, NULL, reader->err) == 0)
        return 0;
    for (size_t slot = SLOT_BODY; slot <= reader->last; slot++)
        suggestion_offer(&suggestion, slot_names[slot]);
    for (const struct scope *scope = reader->variables; scope; scope = scope->parent)
        FOR_MEMBERS (variable, scope->variables)
            suggestion_offer(&suggestion, variable->key->text);
    /* The name is right, and the fault is in the variable's own value. */
    if (suggestion.best && strcmp(suggestion.best, name) == 0)
        return -1;

    const char *cause = arena_strdup(reader->arena, reader->err->cause);

    return error_at(reader->err, reader->err->place, "%s%s", cause,
                    suggestion_hint(reader->arena, &suggestion));
}

static int read_piece(struct piece *out, const struct template_part *part, const struct layout_reader *reader)
{
    *out = (struct piece){.slot = SLOT_TEXT, .text = part->literal};
    if (!part->name)
        return 0;
    if (part->is_call)
        return read_call(out, part, reader);
    for (enum slot slot = SLOT_BODY; slot < SLOT_COUNT; slot++) {
        if (strcmp(part->name, slot_names[slot]) != 0)
            continue;
        if (slot >= SLOT_EVENT_TYPE && slot <= SLOT_KEY_ID &&
            scope_get(reader->arena, reader->variables, part->name))
            break;
        if (slot > reader->last)
            return error_at(reader->err, reader->place, "${%s} can only be used in a header%s", part->name,
                            slot == SLOT_SIGNATURES ? " of a scheme that has a \"list\""
                                                    : " or a list's item");
        out->slot = slot;
        return 0;
    }
    return read_variable(out, part->name, reader);
}

int layout_load(struct layout *out, struct arena *arena, const struct value *scalar, enum slot last,
                const struct scope *variables, struct error *err)
{
    const struct layout_reader reader = {arena, scalar->place, last, variables, err};
    struct template_parts parts;

    if (!value_is_scalar(scalar) || scalar->type == VALUE_NULL)
        return error_at(err, scalar->place, "expected text, not %s", value_type_name(scalar));
    if (template_split(&parts, arena, scalar, err) < 0)
        return -1;
    *out = (struct layout){.pieces = ARENA_ARRAY(arena, struct piece, parts.count), .count = parts.count};
    for (size_t i = 0; i < parts.count; i++) {
        if (read_piece(&out->pieces[i], &parts.items[i], &reader) < 0)
            return -1;

        enum slot slot = out->pieces[i].slot;

        out->uses[slot == SLOT_TIME ? SLOT_TIMESTAMP : slot] = true;
    }
    return 0;
}

static struct bytes field_text(struct arena *arena, const struct jsonpath *path, const struct value *fields)
{
    const struct value *field = first_match(arena, path, fields);

    if (!field || field->type == VALUE_NULL)
        return bytes_of("");
    return value_is_scalar(field) ? value_bytes(field) : bytes_of(json_text(arena, field));
}

struct bytes layout_fill(struct arena *arena, const struct layout *layout,
                         const struct bytes slots[SLOT_COUNT], const struct value *fields)
{
    struct buffer out = buffer_new(arena);

    for (size_t i = 0; i < layout->count; i++) {
        const struct piece *piece = &layout->pieces[i];
        struct bytes text = piece->slot == SLOT_TEXT ? piece->text : slots[piece->slot];

        if (piece->slot == SLOT_FIELD)
            text = field_text(arena, piece->field, fields);
        else if (piece->slot == SLOT_DIGEST)
            text = encoded_as(arena, piece->encoding, text);
        else if (piece->slot == SLOT_TIME && !text.data)
            text = time_written(arena, piece, slots[SLOT_TIMESTAMP]);
        buffer_add(&out, text.data, text.length);
    }
    return buffer_bytes(&out);
}
