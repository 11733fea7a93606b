/* Keeps secrets out of the line that is shown under an error in a file. */
#pragma once

#include "kontrak/base/error.h"

/* Points the error at a copy of its file in which that line's values under sensitive names are stars. The
 * file is YAML or JSON, and need not parse. */
void error_line_mask(struct arena *arena, struct error *err);
