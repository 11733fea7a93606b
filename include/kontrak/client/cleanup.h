/* The resources that a run made, and their removal at its end. */
#pragma once

#include "kontrak/client/intent.h"

struct leftovers *leftovers_new(struct arena *arena);

/* Takes note of the resource that a response to an operation's request names, once for each id. */
void leftovers_note(struct run *run, const struct intent *intent, struct exchange *response);

/* Runs each one's `cleanup`, after an interrupt too. What fails becomes a note. */
void leftovers_remove(struct run *run);
