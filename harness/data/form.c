#include "kontrak/data/form.h"

#include "kontrak/base/encoding.h"

#include <ctype.h>
#include <search.h>
#include <stdint.h>
#include <string.h>

/* A name or a part of one, while a form is read. It has either text or children. */
struct field {
    const struct field *parent;
    struct bytes name, text;
    struct field **children;
    size_t count;
};

struct form_reader {
    struct arena *arena;
    void *index; /* of every field, by parent and name */
};

struct form_writer {
    struct buffer *out;
    size_t start;
    bool odd;
};

static void write_pair(const struct form_writer *writer, const char *name, struct bytes text)
{
    if (writer->out->length > writer->start)
        buffer_add_char(writer->out, '&');
    buffer_printf(writer->out, "%s=", name);
    if (writer->odd && text.length > 0 && isalnum((unsigned char)text.data[0])) {
        buffer_printf(writer->out, "%%%02x", (unsigned)text.data[0]);
        text = (struct bytes){text.data + 1, text.length - 1};
    }
    percent_encode(writer->out, text);
}

/* `name` is escaped already, and NULL for the form itself. */
static void write_field(const struct form_writer *writer, const char *name, const struct value *value)
{
    if (name && value_is_scalar(value))
        write_pair(writer, name, value->type == VALUE_NULL ? bytes_of("") : value_bytes(value));
    for (size_t i = 0; i < value_count(value); i++) {
        struct buffer inner = buffer_new(writer->out->arena);
        bool is_map = value->type == VALUE_MAP;

        if (name)
            buffer_printf(&inner, "%s%%5B", name);
        if (is_map)
            percent_encode(&inner, value_bytes(value->members[i].key));
        else
            buffer_printf(&inner, "%zu", i);
        if (name)
            buffer_add_string(&inner, "%5D");
        write_field(writer, inner.data, is_map ? value->members[i].value : value->items[i]);
    }
}

void form_write(struct buffer *out, const struct value *map, bool odd)
{
    write_field(&(struct form_writer){out, out->length, odd}, NULL, map);
}

static int compare_fields(const void *left, const void *right)
{
    const struct field *a = left, *b = right;

    if (a->parent != b->parent)
        return (uintptr_t)a->parent < (uintptr_t)b->parent ? -1 : 1;
    if (a->name.length != b->name.length)
        return a->name.length < b->name.length ? -1 : 1;
    return memcmp(a->name.data, b->name.data, a->name.length);
}

static struct field *child_named(struct form_reader *reader, struct field *parent, struct bytes name)
{
    struct field *fresh = ARENA_NEW(reader->arena, struct field);

    *fresh = (struct field){.parent = parent, .name = name};

    struct field *child = *(struct field **)must_have(tsearch(fresh, &reader->index, compare_fields));

    if (child == fresh)
        ARENA_PUSH(reader->arena, parent->children, parent->count, child);
    return child;
}

/* Whether all from `at` is [one][group][after][another], and not too many of them. */
static bool is_nesting(const char *at, const char *end)
{
    for (int depth = 1; at < end; depth++, at++)
        if (*at != '[' || depth == VALUE_MAX_DEPTH || !(at = memchr(at, ']', (size_t)(end - at))))
            return false;
    return true;
}

static struct field *field_named(struct form_reader *reader, struct field *form, struct bytes name)
{
    const char *end = name.data + name.length, *at = memchr(name.data, '[', name.length);

    if (!at || at == name.data || !is_nesting(at, end))
        return child_named(reader, form, name);

    struct field *field = child_named(reader, form, (struct bytes){name.data, (size_t)(at - name.data)});

    while (at < end) {
        const char *close = memchr(at, ']', (size_t)(end - at));
        struct bytes part = {at + 1, (size_t)(close - at - 1)};

        if (part.length == 0)
            part = bytes_of(arena_printf(reader->arena, "%zu", field->count));
        field = child_named(reader, field, part);
        at = close + 1;
    }
    return field;
}

static bool is_list(struct arena *scratch, const struct field *field)
{
    for (size_t i = 0; i < field->count; i++)
        if (!bytes_equal(field->children[i]->name, bytes_of(arena_printf(scratch, "%zu", i))))
            return false;
    return field->parent != NULL;
}

static const struct value *value_of(struct arena *arena, struct arena *scratch, const struct field *field)
{
    if (field->parent && field->count == 0)
        return value_from_bytes(arena, field->text);

    struct value *value = is_list(scratch, field) ? value_list(arena) : value_map(arena);

    for (size_t i = 0; i < field->count; i++) {
        const struct value *child = value_of(arena, scratch, field->children[i]);

        if (value->type == VALUE_LIST)
            value_append(arena, value, child);
        else
            value_add(arena, value, value_from_bytes(arena, field->children[i]->name), child);
    }
    return value;
}

static void leave_to_arena(void *field)
{
    (void)field;
}

const struct value *form_read(struct arena *arena, struct bytes text)
{
    struct form_reader reader = {.arena = arena_new()};
    struct field form = {0};

    for (size_t at = 0, end; at < text.length; at = end + 1) {
        size_t equals = at;

        for (end = at; end < text.length && text.data[end] != '&';)
            end++;
        while (equals < end && text.data[equals] != '=')
            equals++;
        if (end == at)
            continue;

        size_t start = equals + (equals < end);
        struct bytes name = percent_decode(reader.arena, (struct bytes){text.data + at, equals - at});

        field_named(&reader, &form, name)->text =
            percent_decode(reader.arena, (struct bytes){text.data + start, end - start});
    }

    const struct value *map = value_of(arena, reader.arena, &form);

    tdestroy(reader.index, leave_to_arena);
    arena_free(reader.arena);
    return map;
}
