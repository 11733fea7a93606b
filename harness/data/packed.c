#include "packed.h"

#include "kontrak/base/embedded.h"
#include "kontrak/data/document.h"

#include <string.h>

static const struct value *unpack(struct arena *arena, const struct packed_file *file,
                                  const struct source *source)
{
    struct value *values = ARENA_ARRAY(arena, struct value, file->node_count);

    for (size_t i = 0; i < file->node_count; i++) {
        const struct packed_node *node = &file->nodes[i];
        struct value *value = &values[i];

        *value = (struct value){.type = node->type,
                                .is_template = node->is_template,
                                .is_unquoted = node->is_unquoted,
                                .place = {source, node->line, node->column}};
        if (value_is_scalar(value)) {
            value->text = (const char *)file->texts + node->start;
            value->count = node->count;
            continue;
        }
        const unsigned *children = file->children + node->start;

        for (size_t n = 0; n < node->count; n++) {
            if (value->type == VALUE_LIST)
                value_append(arena, value, &values[children[n]]);
            else
                value_add(arena, value, &values[children[2 * n]], &values[children[2 * n + 1]]);
        }
        value_index(arena, value);
    }
    return &values[file->node_count - 1];
}

int document_embedded(const struct value **out, struct arena *arena, const char *path, struct error *err)
{
    for (const struct packed_file *file = packed_files; file->path; file++) {
        if (strcmp(file->path, path) != 0)
            continue;
        const struct embedded_file *written = embedded_find(path);
        struct source *source = ARENA_NEW(arena, struct source);

        *source = (struct source){file->path, {written->text, written->length}};
        *out = unpack(arena, file, source);
        return 0;
    }
    return error_set(err, "%s is not compiled in", path);
}
