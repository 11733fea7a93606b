/* SIGINT and SIGTERM. The first interrupts the tasks. The second ends the children and the process at once.
 */
#pragma once

#include "kontrak/base/arena.h"

/* Call it inside a task. Once the arena is freed a first signal does nothing, so that reports get written. */
void interrupts_catch(struct arena *arena);

/* The first signal's number, or 0. */
int interrupt_signal(void);
