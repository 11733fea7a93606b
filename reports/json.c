#include "formats.h"

static int add_chunk(const char *chunk, size_t length, void *out)
{
    buffer_add(out, chunk, length);
    return 0;
}

void render_json(struct buffer *out, const json_t *result)
{
    /* With all 17 digits, 12.3 ms would read 12.300000000000001. */
    json_dump_callback(result, add_chunk, out, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    buffer_add_char(out, '\n');
}
