/* The notes that follow from a result's other fields: on its waivers, required checks and shards. */
#pragma once

#include <jansson.h>

/* How the note on each such check ends. */
#define NOTE_OF_REQUIRED " is required, but was not judged."

void notes_derive(json_t *result);

/* Leaves only those that the run itself made, since the others do not hold for a merged result. */
void notes_drop_derived(json_t *result);
