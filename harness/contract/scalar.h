/* One scalar against its shape. */
#pragma once

#include "kontrak/data/value.h"

/* *out has the type that the shape wants, where its text allows. No error quotes the value. */
int scalar_conform(const struct value **out, struct arena *arena, const struct value *scalar,
                   const struct value *shape, const char *where, struct error *err);
