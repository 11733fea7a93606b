#include "formats.h"

static int add_chunk(const char *chunk, size_t length, void *out)
{
    buffer_add(out, chunk, length);
    return 0;
}

void render_json(struct buffer *out, const json_t *result)
{
    json_dump_callback(result, add_chunk, out, REPORT_JSON_STYLE);
    buffer_add_char(out, '\n');
}
