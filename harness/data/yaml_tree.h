#pragma once

#include "kontrak/data/value.h"

int yaml_tree_parse(const struct value **out, struct arena *arena, const struct source *source,
                    struct error *err);
