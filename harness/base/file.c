#include "kontrak/base/file.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>

int file_read(struct bytes *out, struct arena *arena, const char *path, size_t max_length, struct error *err)
{
    struct buffer text = buffer_new(arena);
    FILE *file = fopen(path, "rbe");
    char chunk[16384];
    size_t length;

    if (!file)
        return error_set(err, "cannot read %s: %s", path, strerror(errno));
    while (text.length <= max_length && (length = fread(chunk, 1, sizeof chunk, file)) > 0)
        buffer_add(&text, chunk, length);

    int failure = ferror(file) ? errno : 0;

    fclose(file);
    if (failure)
        return error_set(err, "cannot read %s: %s", path, strerror(failure));
    if (text.length > max_length)
        return error_set(err, "%s is larger than the limit of %zu MiB", path, max_length >> 20);
    *out = buffer_bytes(&text);
    return 0;
}

const char *file_folder(struct arena *arena, const char *path)
{
    return dirname(arena_strdup(arena, path));
}

const char *file_beside(struct arena *arena, const char *base_file, const char *path)
{
    if (path[0] == '/' || !strchr(base_file, '/'))
        return path;
    return arena_printf(arena, "%s/%s", file_folder(arena, base_file), path);
}
