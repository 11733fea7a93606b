/* The built-in checks, as describe_check() gives them. */
#pragma once

#include <jansson.h>
#include <stdio.h>

void reference_list(FILE *out, const json_t *checks);
void reference_explain(FILE *out, const json_t *check);
void reference_markdown(FILE *out, const json_t *checks);
