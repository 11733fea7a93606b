/* Keeps credentials out of the line that is shown under an error. */
#pragma once

#include "kontrak/base/error.h"

/* Points the error at a copy of its source in which values that may be secret are stars. It goes by the text,
 * since the file may not parse and its keys may be misspelt. */
void mask_error_line(struct arena *arena, struct error *err);
