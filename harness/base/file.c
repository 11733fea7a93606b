#include "kontrak/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FIRST_ROOM = 64 << 10, WRITER_PATIENCE_MS = 2000 };

/* Reads no more than one byte past the limit. Gives 0 or an errno; ENXIO for a pipe that has no writer. */
static int read_all(char **text, size_t *length, int file, size_t max_length)
{
    struct pollfd input = {.fd = file, .events = POLLIN};
    bool has_writer = poll(&input, 1, WRITER_PATIENCE_MS) > 0;

    for (size_t room = 0; *length <= max_length;) {
        if (*length == room) {
            room = room == 0 ? FIRST_ROOM : room * 2;
            room = room > max_length ? max_length + 1 : room;
            *text = must_have(realloc(*text, room + 1));
        }
        ssize_t count = read(file, *text + *length, room - *length);

        if (count == 0)
            return has_writer ? 0 : ENXIO;
        if (count > 0)
            *length += (size_t)count;
        else if (errno != EAGAIN || poll(&input, 1, -1) < 0)
            return errno;
        has_writer = true;
    }
    return 0;
}

int file_read(struct bytes *out, struct arena *arena, const char *path, size_t max_length, struct error *err)
{
    /* Else opening a named pipe would wait for a writer for ever. */
    int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
    char *text = NULL;
    size_t length = 0;

    if (file < 0)
        return error_set(err, "cannot read %s: %s", path, strerror(errno));

    int failure = read_all(&text, &length, file, max_length);

    close(file);
    arena_defer(arena, free, text);
    if (failure)
        return error_set(err, "cannot read %s: %s", path,
                         failure == ENXIO ? "it is a pipe, and nothing writes to it" : strerror(failure));
    if (length > max_length)
        return error_set(err, "%s is larger than the limit of %zu MiB", path, max_length >> 20);
    text[length] = '\0';
    *out = (struct bytes){text, length};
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
