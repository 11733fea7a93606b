/* How long this machine keeps a process waiting that is ready to run. */
#pragma once

#include "kontrak/base/arena.h"

#include <sys/types.h>

/* Keeps measuring how late the loop wakes, for as long as the arena lives. */
void lag_watch(struct arena *arena);

/* The worst of that in the last moments, in seconds. */
double lag_recent(void);

/* What the threads of a program had waited when it was last looked at. Starts with only its arena. */
struct program_lag {
    struct arena *arena;
    struct thread_lag *threads;
    size_t count;
};

/* Seconds that the process and its descendants have waited for a core since the last call; 0 if the kernel
 * does not say. */
double lag_of_program(struct program_lag *program, pid_t process);
