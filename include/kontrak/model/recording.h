/* What a check's steps caused, in order. It is all that a judge gets to see. */
#pragma once

#include "kontrak/model/client_run.h"
#include "kontrak/model/finding.h"

struct entry {
    struct exchange *exchange;
    const char *ref;                          /* of its intent */
    bool is_admitted;                         /* a success or a replay */
    const struct value *id, *state, *version; /* of the resource that it shows; they live in the exchange */
    const struct client_run *run;             /* if the exchange is a run of a client; it lives there too */
};

struct recording {
    struct arena *arena;
    struct entry *entries;
    size_t count;
    bool is_cut_short; /* max_wait ended a watch for what the target sends */
};

/* Holds the exchange. */
void recording_add(struct recording *recording, struct entry entry);
void recording_add_all(struct recording *recording, const struct recording *other);

/* Forgets all but the first `count` entries. */
void recording_truncate(struct recording *recording, size_t count);

/* What kontrak could not read seemed absent to the steps and the judge, so their verdict cannot stand. */
void recording_doubt(const struct recording *recording, struct finding *finding);

bool entry_is_named(const struct entry *entry, const char *label);
/* The first with that label, or NULL. */
const struct entry *recording_find(const struct recording *recording, const char *label);

#define FOR_ENTRIES(each, recording)                                                                         \
    for (const struct entry *(each) = (recording)->entries;                                                  \
         (each) && (each) < (recording)->entries + (recording)->count; (each)++)
