/* Picks a report's format, and writes the file whole or not at all. */
#include "kontrak/reports/report.h"

#include "formats.h"
#include "kontrak/base/file.h"
#include "kontrak/base/random.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const struct format {
    const char *extension, *name;
    void (*render)(struct buffer *out, const json_t *result);
} formats[] = {
    {".json", "JSON", render_json}, {".xml", "JUnit", render_junit}, {".md", "Markdown", render_markdown},
    {".html", "HTML", render_html}, {".har", "HAR", render_har},
};

/* A temporary file that is to take a report's place. */
struct draft {
    const struct format *format;
    const char *path, *destination;
    int fd;
    bool is_plain; /* it has no format */
};

static int refuse(struct error *err, const char *path, const char *cause)
{
    return error_set(err, "cannot write the report %s: %s", path, cause);
}

static int find_format(const struct format **out, struct arena *arena, const char *path, struct error *err)
{
    const char *extension = strrchr(path, '.');
    struct buffer known = buffer_new(arena);

    for (const struct format *format = formats; format < formats + COUNT_OF(formats); format++) {
        if (extension && strcasecmp(extension, format->extension) == 0) {
            *out = format;
            return 0;
        }
        buffer_printf(&known, "%s%s (%s)", known.length ? ", " : "", format->extension, format->name);
    }
    return refuse(err, path, arena_printf(arena, "its extension must be one of %s", known.data));
}

static int open_draft(struct draft *draft, struct arena *arena, const char *path, struct error *err)
{
    struct stat old;
    bool exists = stat(path, &old) == 0;

    if (!exists && errno != ENOENT)
        return refuse(err, path, strerror(errno));
    if (exists && !S_ISREG(old.st_mode))
        return refuse(err, path, S_ISDIR(old.st_mode) ? "it is a directory" : "it is not a regular file");
    if (exists && access(path, W_OK) < 0)
        return refuse(err, path, strerror(errno));
    if (!draft->is_plain && find_format(&draft->format, arena, path, err) < 0)
        return -1;

    /* A link keeps pointing at the report. */
    char *resolved = realpath(path, NULL);

    draft->destination = arena_strdup(arena, resolved ? resolved : path);
    free(resolved);

    const char *folder = file_folder(arena, draft->destination);

    draft->path = arena_printf(arena, "%s/.kontrak-%s", folder, random_alphanumeric(arena, 12));
    draft->fd =
        open(draft->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, exists ? old.st_mode & 0777 : 0666);
    if (draft->fd < 0 && errno == ENOENT)
        return refuse(err, path, arena_printf(arena, "the folder %s does not exist", folder));
    return draft->fd < 0 ? refuse(err, path, strerror(errno)) : 0;
}

static bool write_all(int fd, struct bytes text)
{
    for (size_t at = 0; at < text.length;) {
        ssize_t written = write(fd, text.data + at, text.length - at);

        if (written < 0 && errno != EINTR)
            return false;
        at += written < 0 ? 0 : (size_t)written;
    }
    return true;
}

static void discard_draft(const struct draft *draft)
{
    close(draft->fd);
    unlink(draft->path);
}

/* Some file systems say that they are full only at the fsync. */
static int publish_draft(const struct draft *draft, struct bytes text, const char *path, struct error *err)
{
    if (write_all(draft->fd, text) && fsync(draft->fd) == 0 && rename(draft->path, draft->destination) == 0) {
        close(draft->fd);
        return 0;
    }

    int rc = refuse(err, path, strerror(errno));

    discard_draft(draft);
    return rc;
}

static int check_path(struct draft draft, const char *path, struct error *err)
{
    struct arena *arena = arena_new();
    int rc = open_draft(&draft, arena, path, err);

    if (rc == 0)
        discard_draft(&draft);
    arena_free(arena);
    return rc;
}

int report_check_path(const char *path, struct error *err)
{
    return check_path((struct draft){.is_plain = false}, path, err);
}

int report_check_plain(const char *path, struct error *err)
{
    return check_path((struct draft){.is_plain = true}, path, err);
}

int report_write_plain(const char *path, struct bytes text, struct error *err)
{
    struct arena *arena = arena_new();
    struct draft draft = {.is_plain = true};
    int rc = open_draft(&draft, arena, path, err) < 0 ? -1 : publish_draft(&draft, text, path, err);

    arena_free(arena);
    return rc;
}

static bool render_within_memory(struct buffer *out, const struct format *format, const json_t *result)
{
    jmp_buf escape;

    if (setjmp(escape) != 0)
        return false;
    arena_on_exhaustion(out->arena, &escape);
    format->render(out, result);
    arena_on_exhaustion(out->arena, NULL);
    return true;
}

int report_write(const char *path, const json_t *result, struct error *err)
{
    /* Room that is never touched costs nothing, and a buffer that grew would leave its old copies behind. */
    enum { LIKELY_ROOM = 8 << 20 };
    struct arena *arena = arena_new();
    struct buffer text = {arena, arena_alloc(arena, LIKELY_ROOM), 0, LIKELY_ROOM};
    struct draft draft = {.is_plain = false};
    int rc = open_draft(&draft, arena, path, err);

    if (rc == 0 && !render_within_memory(&text, draft.format, result)) {
        rc = refuse(err, path, "the result is too large to render in this format with the memory at hand");
        discard_draft(&draft);
    } else if (rc == 0) {
        rc = publish_draft(&draft, buffer_bytes(&text), path, err);
    }
    arena_free(arena);
    return rc;
}
