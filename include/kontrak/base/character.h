/* Untrusted bytes, read as UTF-8 whatever the user's locale is. */
#pragma once

#include "kontrak/base/buffer.h"

/* A byte that is not UTF-8 reads as an invalid U+FFFD of length 1. */
struct character {
    size_t length;
    unsigned code;
    size_t columns;
    bool is_valid;
    bool is_showable; /* printable, and neither reorders nor hides text */
};

struct character character_at(struct bytes text, size_t at);

/* Adds whole characters, with U+FFFD for a NUL or a stray byte. False if they did not all fit. */
bool characters_add(struct buffer *out, struct bytes text, size_t max_length);

/* Reads the locale's file now, for a caller that may run out of file descriptors later. */
void characters_prepare(void);
