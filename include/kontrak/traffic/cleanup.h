/* The resources that a run made, and their removal at its end. */
#pragma once

#include "kontrak/traffic/intent.h"

struct leftovers *leftovers_new(struct arena *arena);

/* Takes note of the resource that an answer to an operation's request names, once for each id. */
void leftovers_note(struct target *target, const struct intent *intent, struct exchange *answer);

/* Runs each one's `cleanup`, after an interrupt too. What fails becomes a note. */
void leftovers_remove(struct target *target);
