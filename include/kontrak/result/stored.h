/* Results that come back from a file, and may have been damaged on the way. */
#pragma once

#include "kontrak/base/error.h"

#include <jansson.h>

enum { RESULT_MAX_BYTES = 128 << 20 };

/* Any JSON text. It lives as long as the arena. An error points into `source`. */
int stored_parse(json_t **out, struct arena *arena, const struct source *source, struct error *err);

/* Works out the verdicts again, and lets the run's stand only if the file does not claim a worse one. */
int stored_result(json_t **out, struct arena *arena, const struct source *source, struct error *err);
