/* The body of a request or an event, as the contract writes it. */
#pragma once

#include "kontrak/data/value.h"

/* Its json, form or multipart, which edits apply to; NULL if it has none. */
static inline const struct value *payload_fields(const struct value *request)
{
    if (value_get(request, "multipart"))
        return value_get(request, "multipart");
    return value_get(request, value_get(request, "form") ? "form" : "json");
}
