/* The files harness/cli/NAME.in, whose blanks are written from the tables of commands and flags. */
#pragma once

#include "kontrak/data/value.h"

/* Prints the file, with each @KEY@ of the map `blanks` replaced by its text. */
void fill_in_print(struct arena *arena, const char *name, const struct value *blanks);
