/* What a word processor, a wiki or a chat does to YAML, which then reads as something else. */
#pragma once

#include "kontrak/data/value.h"

int typography_check(const struct value *tree, struct error *err);
