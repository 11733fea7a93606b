/* GitHub Actions workflow commands, which show each finding at its line of the contract. */
#pragma once

#include "kontrak/base/buffer.h"

#include <jansson.h>

void render_annotations(struct buffer *out, const json_t *result);
