/* Whole files. */
#pragma once

#include "kontrak/base/error.h"

int file_read(struct bytes *out, struct arena *arena, const char *path, size_t max_length, struct error *err);

/* "." for a path with no folder in it. */
const char *file_folder(struct arena *arena, const char *path);

/* `path` as seen from the folder of `base_file`. */
const char *file_beside(struct arena *arena, const char *base_file, const char *path);
