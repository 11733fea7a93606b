#include "scratch.h"

#include "kontrak/io/task.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The overlap is longer than any form of a secret that kontrak invents. */
enum { CHUNK_BYTES = 64 << 10, OVERLAP_BYTES = 1 << 10, MAX_SEARCHED_BYTES = 256 << 20 };

/* Other runs are being timed meanwhile. */
static void let_others_in(void)
{
    task_sleep(1e-6);
}

static FTS *walk_open(const struct scratch *scratch)
{
    return must_have(fts_open((char *[]){scratch->root, NULL}, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV, NULL));
}

static const FTSENT *walk_next(FTS *walk)
{
    let_others_in();
    const FTSENT *node = fts_read(walk);

    /* Some caches, such as Go's, are made read-only. */
    if (node && node->fts_info == FTS_D)
        chmod(node->fts_path, S_IRWXU);
    return node;
}

static void remove_all(void *argument)
{
    const struct scratch *scratch = argument;

    /* A client that could not start for want of file descriptors leaves none for the walk either. */
    rmdir(scratch->home);
    rmdir(scratch->tmp);
    FTS *walk = walk_open(scratch);

    for (const FTSENT *node; (node = walk_next(walk));)
        if (node->fts_info != FTS_D)
            remove(node->fts_path);
    fts_close(walk);
}

int scratch_make(struct scratch **out, struct arena *arena, struct error *err)
{
    struct scratch *scratch = *out = ARENA_NEW(arena, struct scratch);
    const char *given = getenv("TMPDIR"), *parent = given && *given == '/' ? given : P_tmpdir;

    scratch->root = arena_printf(arena, "%s/kontrak-XXXXXX", parent);
    if (!mkdtemp(scratch->root))
        return error_set(err, "cannot make a folder in %s: %s", parent, strerror(errno));
    arena_defer(arena, remove_all, scratch);
    scratch->home = arena_printf(arena, "%s/HOME", scratch->root);
    scratch->tmp = arena_printf(arena, "%s/TMPDIR", scratch->root);
    if (mkdir(scratch->home, S_IRWXU) < 0 || mkdir(scratch->tmp, S_IRWXU) < 0)
        return error_set(err, "cannot make a folder in %s: %s", scratch->root, strerror(errno));
    return 0;
}

struct search {
    const struct secrets *secrets;
    char *chunk;
    size_t searched;
};

enum found { FOUND_NOTHING, FOUND_SECRET, FOUND_UNREADABLE };

static enum found search_file(struct search *search, const char *path)
{
    int file = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    enum found found = FOUND_NOTHING;
    ssize_t length = CHUNK_BYTES;

    if (file < 0)
        return FOUND_UNREADABLE;
    for (off_t at = 0; length == CHUNK_BYTES && found == FOUND_NOTHING; at += CHUNK_BYTES - OVERLAP_BYTES) {
        length = search->searched < MAX_SEARCHED_BYTES ? pread(file, search->chunk, CHUNK_BYTES, at) : -1;
        if (length < 0)
            found = FOUND_UNREADABLE;
        else if (secrets_found_in(search->secrets, (struct bytes){search->chunk, (size_t)length}))
            found = FOUND_SECRET;
        search->searched += length > 0 ? (size_t)length : 0;
        let_others_in();
    }
    close(file);
    return found;
}

static enum found search_node(struct search *search, const FTSENT *node)
{
    if (secrets_found_in(search->secrets, bytes_of(node->fts_name)))
        return FOUND_SECRET;
    if (node->fts_info == FTS_DNR || node->fts_info == FTS_ERR || node->fts_info == FTS_NS)
        return FOUND_UNREADABLE;
    return node->fts_info == FTS_F ? search_file(search, node->fts_path) : FOUND_NOTHING;
}

void scratch_search(struct client_run *run, struct arena *arena, const struct scratch *scratch,
                    const struct secrets *secrets)
{
    /* glibc leaks a walk that is closed unread. */
    if (run->leak)
        return;

    struct arena *passing = arena_new();
    struct search search = {secrets, arena_alloc(passing, CHUNK_BYTES), 0};
    FTS *walk = walk_open(scratch);

    for (const FTSENT *node; !run->leak && (node = walk_next(walk));) {
        enum found found = node->fts_level > 0 ? search_node(&search, node) : FOUND_NOTHING;
        const char **place = found == FOUND_SECRET ? &run->leak : &run->unsearched;

        if (found != FOUND_NOTHING && !*place)
            *place = arena_printf(arena, "the file $%s", node->fts_path + strlen(scratch->root) + 1);
    }
    fts_close(walk);
    arena_free(passing);
}
