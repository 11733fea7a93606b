/* How long this machine keeps a process waiting that is ready to run. */
#pragma once

#include "kontrak/base/arena.h"

#include <sys/types.h>

/* Keeps measuring how late the loop wakes, for as long as the arena lives. */
void lag_watch(struct arena *arena);

/* The worst of that in the last moments, in seconds. */
double lag_recent(void);

/* Seconds that the process's main thread has so far waited for a core; 0 if the kernel does not say. */
double lag_of_process(pid_t process);
