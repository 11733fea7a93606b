/* What a case's steps caused, in order. It only grows, and it is all that a judge gets to see. */
#pragma once

#include "kontrak/model/client_run.h"
#include "kontrak/model/finding.h"

/* Beyond this, moves that are no evidence are only counted. */
enum { HISTORY_MAX_MOVES = 10000 };

struct move {
    struct exchange *exchange;                /* NULL unless it is kept as evidence */
    const char *ref;                          /* of its intent */
    bool is_admitted;                         /* a success or a replay */
    const struct value *id, *state, *version; /* of the resource that it shows; they live in the exchange */
    const struct client_run *run;             /* if the exchange is a run of a client; it lives there too */

    /* Taken from the exchange when the move is added. */
    enum role role;
    int status;
    double started, finished;
};

struct history {
    struct arena *arena;
    struct move *moves;
    size_t count, left_out;
    bool is_cut_short; /* max_wait ended a watch for what the target sends */
};

/* Holds the exchange as evidence. */
void history_add(struct history *history, struct move move);
/* Keeps only its times and its outcome, as of a poll or one copy among many. */
void history_note(struct history *history, struct move move);
void history_add_all(struct history *history, const struct history *other);

/* What kontrak could not read seemed absent to the steps and the judge, so their verdict cannot stand. */
void history_doubt(const struct history *history, struct finding *finding);

bool move_is_named(const struct move *move, const char *label);
/* The first with that label, or NULL. */
const struct move *history_find(const struct history *history, const char *label);

#define FOR_MOVES(each, history)                                                                             \
    for (const struct move *(each) = (history)->moves;                                                       \
         (each) && (each) < (history)->moves + (history)->count; (each)++)

/* The next from `move` on that has its exchange, or NULL. */
const struct move *history_evidence_from(const struct history *history, const struct move *move);

#define FOR_EVIDENCE(each, history)                                                                          \
    for (const struct move *(each) = history_evidence_from((history), (history)->moves); (each);             \
         (each) = history_evidence_from((history), (each) + 1))
