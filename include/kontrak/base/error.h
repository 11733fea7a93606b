/* A caller-owned error. Functions that take one return 0, or -1 once they have filled it in. */
#pragma once

#include "kontrak/base/buffer.h"

/* A file that was read, kept so that an error can show its line. */
struct source {
    const char *path;
    struct bytes text; /* UTF-8 */
};

struct place {
    const struct source *source; /* NULL for what came from no file */
    unsigned line, column;       /* from 1; 0 for the file as a whole */
};

/* Where `offset` bytes of the text end. */
struct place place_in(const struct source *source, size_t offset);
/* The same, counted on from a place at the offset `from`. */
struct place place_after(struct place place, size_t from, size_t offset);

struct error {
    char cause[512];
    struct place place;
};

void error_format(struct error *err, struct place place, const char *format, ...) PRINTF_LIKE(3, 4);

/* Macros, so that static analysis sees the -1. */
#define error_at(err, place, ...) (error_format((err), (place), __VA_ARGS__), -1)
#define error_set(err, ...) error_at((err), (struct place){0}, __VA_ARGS__)

/* "FILE:LINE:COLUMN: cause", then the line and a caret. Ends in a newline. */
const char *error_render(struct arena *arena, const struct error *err);
