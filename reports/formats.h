/* The report files. A new format is a file with one such function, and its row in report.c. */
#pragma once

#include "kontrak/base/buffer.h"

#include <jansson.h>

void render_json(struct buffer *out, const json_t *result);
void render_junit(struct buffer *out, const json_t *result);
void render_html(struct buffer *out, const json_t *result);
void render_markdown(struct buffer *out, const json_t *result);
void render_har(struct buffer *out, const json_t *result);
