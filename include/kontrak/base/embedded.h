/* The data files that are compiled in. */
#pragma once

#include <stddef.h>

struct embedded_file {
    const char *path; /* from the root of the source tree */
    const char *text; /* ends in a NUL that `length` leaves out */
    size_t length;
};

/* Sorted by path. The last entry has no path. */
extern const struct embedded_file embedded_files[];

const struct embedded_file *embedded_find(const char *path);
