/* A contract's node of the shape `schema`. */
#pragma once

#include "conform.h"

/* Loads the schema. *out holds no template, so template_fill keeps it and schema_of() still knows it. */
int schema_node_conform(const struct value **out, struct conformer *conformer, const struct value *written);

struct step_schemas *step_schemas_new(struct arena *arena);
