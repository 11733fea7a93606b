/* Running out of file descriptors is kontrak's trouble, and must never look like the target's. */
#pragma once

#include "kontrak/base/error.h"

/* Refuses a limit under which the libraries would fail in ways that do not name the cause. */
int descriptors_check_limit(struct error *err);

/* Whether an errno says that they ran out. */
bool descriptors_ran_out(int error_number);

/* For a message. */
extern const char descriptors_are_too_few[];
