/* Programs that kontrak starts: no shell, a process group each, capped output. */
#pragma once

#include "kontrak/base/error.h"
#include "kontrak/io/task.h"

enum { CHILD_MAX_OUTPUT_BYTES = 8 << 20 };

struct child_command {
    char *const *words; /* ends in NULL */
    const char *folder;
    char *const *environment; /* ends in NULL; kontrak's own if NULL */
};

struct child_stream {
    struct buffer text; /* has no arena once it is forgotten */
    bool overflowed;    /* past the cap, or past the memory budget for what peers send */
    struct event *reader;
};

struct child {
    struct child_stream out, err;
    bool has_exited;
    int exit_status;     /* 128 and the number of a signal that ended it */
    struct waiters exit; /* also woken when `out` overflows */

    pid_t pid;
    struct child *next;
};

/* When the arena is freed, the child and all that it started are ended. */
int child_start(struct child **out, struct arena *arena, const struct child_command *command,
                struct error *err);

/* False if it is still running. */
bool child_wait(struct child *child, double seconds);

/* Frees its output, and drops what comes later. */
void child_forget_output(struct child *child);

/* Kills its whole process group. */
void child_end(struct child *child);

/* The same for every child, before an abrupt exit. A signal handler may call it. */
void children_kill(void);
