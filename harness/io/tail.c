#include "kontrak/io/tail.h"

#include "kontrak/io/descriptors.h"
#include "kontrak/io/task.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MEMORY_BYTES = 64, LOOK_EVERY_MICROSECONDS = 50000, MAX_FILES = 4 };

/* A writer may go on with a file for a while after it has been renamed. */
struct followed {
    int descriptor;
    off_t offset;
    char last[MEMORY_BYTES]; /* what stood before the offset */
    ssize_t last_length;
};

struct tail {
    const char *path;
    struct followed files[MAX_FILES]; /* the newest last */
    size_t file_count;
    struct arena *arena;
    char *text; /* in no arena, where each larger copy would stay */
    size_t length;
    bool overflowed;
    int open_error;
    struct event *timer;
};

static ssize_t read_last(const struct followed *file, char *into)
{
    off_t length = file->offset < MEMORY_BYTES ? file->offset : MEMORY_BYTES;

    return pread(file->descriptor, into, (size_t)length, file->offset - length);
}

static void take_news(struct tail *tail, struct followed *file)
{
    char chunk[16 << 10];
    ssize_t length = read_last(file, chunk);

    /* It was truncated, and may since have grown past where we were. */
    if (length != file->last_length || (length > 0 && memcmp(chunk, file->last, (size_t)length) != 0))
        file->offset = 0;
    while (!tail->overflowed && (length = pread(file->descriptor, chunk, sizeof chunk, file->offset)) > 0) {
        tail->text = must_have(realloc(tail->text, tail->length + (size_t)length + 1));
        memcpy(tail->text + tail->length, chunk, (size_t)length);
        tail->length += (size_t)length;
        tail->text[tail->length] = '\0';
        file->offset += length;
        tail->overflowed = tail->length >= TAIL_MAX_BYTES - sizeof chunk;
    }
    file->last_length = read_last(file, file->last);
}

static void follow_newest(struct tail *tail)
{
    struct stat named, held;

    if (tail->file_count > 0 && stat(tail->path, &named) == 0 &&
        fstat(tail->files[tail->file_count - 1].descriptor, &held) == 0 && named.st_ino == held.st_ino &&
        named.st_dev == held.st_dev)
        return;
    int descriptor = open(tail->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

    tail->open_error = descriptor < 0 ? errno : 0;
    if (descriptor < 0)
        return;
    if (fstat(descriptor, &held) < 0 || !S_ISREG(held.st_mode)) {
        tail->open_error = EISDIR;
        close(descriptor);
        return;
    }
    if (tail->file_count == MAX_FILES) {
        close(tail->files[0].descriptor);
        memmove(tail->files, tail->files + 1, --tail->file_count * sizeof *tail->files);
    }
    tail->files[tail->file_count++] = (struct followed){.descriptor = descriptor};
}

static void look(evutil_socket_t unused, short events, void *argument)
{
    struct tail *tail = argument;

    (void)unused, (void)events;
    follow_newest(tail);
    for (size_t i = 0; i < tail->file_count; i++)
        take_news(tail, &tail->files[i]);
}

static void release(void *argument)
{
    struct tail *tail = argument;

    event_free(tail->timer);
    free(tail->text);
    for (size_t i = 0; i < tail->file_count; i++)
        close(tail->files[i].descriptor);
}

struct tail *tail_open(struct arena *arena, const char *path)
{
    struct tail *tail = ARENA_NEW(arena, struct tail);

    *tail = (struct tail){.path = path, .arena = arena, .text = must_have(calloc(1, 1))};
    follow_newest(tail);
    if (tail->file_count > 0) {
        tail->files[0].offset = lseek(tail->files[0].descriptor, 0, SEEK_END);
        tail->files[0].last_length = read_last(&tail->files[0], tail->files[0].last);
    }
    tail->timer = must_have(event_new(task_loop(), -1, EV_PERSIST, look, tail));
    event_add(tail->timer, &(struct timeval){0, LOOK_EVERY_MICROSECONDS});
    arena_defer(arena, release, tail);
    return tail;
}

const char *tail_read(struct bytes *out, struct tail *tail)
{
    look(-1, 0, tail);
    *out = (struct bytes){tail->text, tail->length};
    if (tail->overflowed)
        return arena_printf(tail->arena, "it grew by more than %d MiB during the run", TAIL_MAX_BYTES >> 20);
    if (descriptors_ran_out(tail->open_error))
        return descriptors_are_too_few;
    return tail->file_count == 0 ? strerror(tail->open_error) : NULL;
}
