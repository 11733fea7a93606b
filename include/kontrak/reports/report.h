/* Reports. Each is rendered from the redacted JSON result and nothing else. */
#pragma once

#include "kontrak/base/error.h"

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

/* Before anything is sent: refuses an unknown extension, and a path that cannot be written. */
int report_check_path(const char *path, struct error *err);

/* The extension picks the format. The file is written whole or not at all. */
int report_write(const char *path, const json_t *result, struct error *err);

/* The same two for a text that is ready, under any name. */
int report_check_plain(const char *path, struct error *err);
int report_write_plain(const char *path, struct bytes text, struct error *err);

/* Colour only on a terminal, and not under NO_COLOR. Unless `is_whole`, it sums up what needs no action. */
void report_terminal(FILE *out, const json_t *result, bool is_whole);

/* One exchange of a result, in full. */
void report_exchange(FILE *out, const json_t *exchange);

/* A certificate whose signature is good. */
struct certificate {
    const json_t *result;
    const char *key_id;
    json_t *weaknesses;   /* an array of checks for each kind, such as "waived" */
    const json_t *causes; /* a sentence for each reason to refuse it */
    bool has_policy;
};

void report_certificate(FILE *out, const struct certificate *certificate);
void report_refusal(FILE *out, const json_t *causes);

/* One line that is redrawn in place, on a terminal only. `activity` is untrusted. */
void progress_show(FILE *out, size_t done, size_t total, const char *activity);
void progress_clear(FILE *out);
