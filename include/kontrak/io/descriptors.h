/* Running out of file descriptors is kontrak's trouble, and must never look like the target's. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

bool descriptors_are_free(size_t count);

/* Whether an errno says that they ran out. */
bool descriptors_ran_out(int error_number);

/* For a message. */
extern const char descriptors_are_too_few[];
