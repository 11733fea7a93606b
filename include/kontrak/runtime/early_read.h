/* Sending `read` as each event arrives, as a subscriber does. */
#pragma once

#include "kontrak/runtime/listening.h"

/* The mailbox holds its deliveries, and another task calls the operation. Each delivery is released after its
 * read. It fails if a read misses the resource, or is behind its event. */
int early_reads_play(const struct listening *listening);
