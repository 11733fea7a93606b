/* A first contract, as commented YAML. The results end in a NUL. */
#pragma once

#include "kontrak/data/value.h"

const char *draft_starter(void);

/* From the OpenAPI or Swagger document at `path`. `names` lists the operations to enable; NULL picks them. */
int draft_from_openapi(const char **out, struct arena *arena, const char *path, const struct value *names,
                       struct error *err);
