/* The words of shell commands, as bash or Windows' cmd would split them. Nothing is expanded or run. */
#pragma once

#include "marks.h"

/* A list of commands, each a list of strings that know their place. */
int shell_split(const struct value **out, struct arena *arena, const struct source *source,
                struct error *err);

/* An error that names the place and does not show the line, which may hold a credential. Returns -1. */
int shell_error(struct error *err, struct place place, const char *cause);
