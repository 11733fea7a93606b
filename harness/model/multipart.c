/* libcurl's MIME draws a new boundary for each transfer and does not hand out its bytes, which a duplicate, a
 * signature, a race and the evidence all need. */
#include "kontrak/model/multipart.h"

#include "kontrak/base/file.h"
#include "kontrak/data/json.h"

#include <string.h>

enum { MAX_FILE_BYTES = 16 << 20 };

struct part {
    const char *head;
    struct bytes content;
};

/* Escaped as browsers do it. */
static void add_parameter(struct buffer *head, const char *name, struct bytes text)
{
    buffer_printf(head, "; %s=\"", name);
    for (size_t i = 0; i < text.length; i++) {
        if (text.data[i] == '"' || (unsigned char)text.data[i] < ' ')
            buffer_printf(head, "%%%02X", (unsigned)text.data[i]);
        else
            buffer_add_char(head, text.data[i]);
    }
    buffer_add_char(head, '"');
}

/* Only the contract names a file, since a value that was filled in may be the target's. */
static int make_part(struct part *out, struct arena *arena, const struct member *field,
                     const struct value *written, struct error *err)
{
    const struct value *file = value_get(written, "file");
    struct buffer head = buffer_new(arena);

    buffer_add_string(&head, "Content-Disposition: form-data");
    add_parameter(&head, "name", value_bytes(field->key));
    if (value_is_scalar(field->value)) {
        out->content = value_bytes(field->value);
    } else if (!file) {
        out->content = bytes_of(json_text(arena, field->value));
    } else if (!value_equal(written, field->value)) {
        return error_at(err, written->place, "only the text parts of a multipart body can be edited");
    } else {
        const char *slash = strrchr(file->text, '/');

        if (file_read(&out->content, arena, file->text, MAX_FILE_BYTES, err) < 0)
            return -1;
        add_parameter(&head, "filename", bytes_of(slash ? slash + 1 : file->text));
        buffer_printf(&head, "\r\nContent-Type: %s", value_text(value_get(written, "type")));
    }
    out->head = head.data;
    return 0;
}

static bool is_in_any(const struct part *parts, size_t count, const char *boundary)
{
    for (size_t i = 0; i < count; i++)
        if (bytes_contain(parts[i].content, bytes_of(boundary)))
            return true;
    return false;
}

int multipart_write(struct exchange *exchange, const struct value *written, const struct value *filled,
                    bool has_other_boundary, struct error *err)
{
    struct arena *arena = exchange->arena;
    size_t count = value_is(filled, VALUE_MAP) ? filled->count : 0, serial = 0;
    struct part *parts = ARENA_ARRAY(arena, struct part, count);
    struct buffer body = buffer_new(arena);
    const char *boundary;

    for (size_t i = 0; i < count; i++) {
        const struct member *field = &filled->members[i];

        if (make_part(&parts[i], arena, field, value_get_bytes(written, value_bytes(field->key)), err) < 0)
            return -1;
    }
    do
        boundary = arena_printf(arena, "kontrak-%s-boundary-%08zu", has_other_boundary ? "other" : "first",
                                serial++);
    while (is_in_any(parts, count, boundary));
    for (size_t i = 0; i < count; i++) {
        buffer_printf(&body, "--%s\r\n%s\r\n\r\n", boundary, parts[i].head);
        buffer_add(&body, parts[i].content.data, parts[i].content.length);
        buffer_add_string(&body, "\r\n");
    }
    buffer_printf(&body, "--%s--\r\n", boundary);
    exchange->request.body = buffer_bytes(&body);
    message_add_header(arena, &exchange->request, "Content-Type",
                       arena_printf(arena, "multipart/form-data; boundary=%s", boundary));
    return 0;
}
