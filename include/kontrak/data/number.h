/* Numbers as JSON writes them, worked on as digits so that none is lost. */
#pragma once

#include "kontrak/base/buffer.h"

/* How many bytes at the start of `text` are a JSON number; 0 if none. */
size_t number_span(struct bytes text);
bool number_is_valid(struct bytes text);

/* Less than, equal to or greater than zero. Both must be valid. */
int number_compare(const char *a, const char *b);
bool number_is_integer(const char *text);
/* Exact. `divisor` is not zero. */
bool number_is_multiple(const char *text, const char *divisor);

/* Exact, and keeps the decimals: 10.00 gives 11.00. An exponent too large to write out gives 1. */
const char *number_plus_one(struct arena *arena, const char *text);
