/* What the fuzz targets share. A target is a file NAME_fuzzer.c that defines fuzz(), and a row in seeds.py.
 */
#pragma once

#include "kontrak/data/value.h"

enum { INPUT_PARTS = 3 };

/* An input is cut at each line "====". A part that it lacks is empty. The parts are also the only files that
 * can be read: input.yaml and input.json are the first, and other.yaml is the second. */
void fuzz(struct arena *arena, const struct bytes parts[INPUT_PARTS]);

#define REQUIRE(condition) ((condition) ? (void)0 : oracle_failed(#condition, __FILE__, __LINE__))
_Noreturn void oracle_failed(const char *condition, const char *file, int line);

/* Whether a call that gave `rc` succeeded. If not, its error must have a cause that can be shown. */
bool succeeded(struct arena *arena, int rc, const struct error *err);

/* NULL if the text is not YAML. */
const struct value *parsed(struct arena *arena, struct bytes text);
