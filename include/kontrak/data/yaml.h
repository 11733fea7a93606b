/* A tree as YAML text. */
#pragma once

#include "kontrak/data/value.h"

/* One document that reads back as the same tree. A string that is no template has its ${ written as $${.
 * Fails on text that is not UTF-8. The result ends in a NUL. */
int yaml_write(struct bytes *out, struct arena *arena, const struct value *tree, struct error *err);
