/* The resources that a run made, their removal at its end, and what stays. */
#pragma once

#include "kontrak/client/intent.h"

struct leftovers *leftovers_new(struct arena *arena);

/* Takes note of what an operation's request made, once for each id, or may have made under an unknown id. */
void leftovers_note(struct run *run, const struct intent *intent, struct exchange *exchange);

/* A probe counted this many effects of the intent. The latest count stands. Beyond the ids returned, the
 * intent's ref is unidentified. */
void leftovers_note_count(const struct intent *intent, double count);

/* Runs each one's `cleanup`, after an interrupt too. What fails becomes a note. */
void leftovers_remove(struct run *run);
/* The same for a record that one case has had to itself. What stays goes into the run's. */
void leftovers_remove_part(struct run *run, struct leftovers *part);

/* A list of {operation, ids, unidentified}, for each operation that made resources. */
const struct value *leftovers_list(struct arena *arena, const struct run *run);
