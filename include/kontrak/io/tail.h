/* What is written to a file from now on, through rotation and truncation. */
#pragma once

#include "kontrak/base/buffer.h"

enum { TAIL_MAX_BYTES = 64 << 20 };

struct tail;

/* The file need not exist yet. It is followed for as long as the arena lives. */
struct tail *tail_open(struct arena *arena, const char *path);

/* All so far, until the next wait. Returns what keeps it from being all, or NULL. */
const char *tail_read(struct bytes *out, struct tail *tail);
