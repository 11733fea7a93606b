/* The report files. A new format is a file with one such function, and its row in report.c. */
#pragma once

#include "kontrak/base/buffer.h"

#include <jansson.h>

/* With all 17 digits, 12.3 ms would read 12.300000000000001. */
enum { REPORT_JSON_STYLE = JSON_INDENT(2) | JSON_REAL_PRECISION(15) };

void render_json(struct buffer *out, const json_t *result);
void render_junit(struct buffer *out, const json_t *result);
void render_html(struct buffer *out, const json_t *result);
void render_markdown(struct buffer *out, const json_t *result);
void render_har(struct buffer *out, const json_t *result);
