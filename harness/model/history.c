#include "kontrak/model/history.h"

#include <string.h>

static void append(struct history *history, struct move move)
{
    const char *previous = history->count > 0 ? history->moves[history->count - 1].ref : "";

    if (!move.ref)
        move.ref = "";
    move.ref = strcmp(move.ref, previous) == 0 ? previous : arena_strdup(history->arena, move.ref);
    ARENA_PUSH(history->arena, history->moves, history->count, move);
}

static struct move with_outcome(struct move move)
{
    move.role = move.exchange->role;
    move.status = move.exchange->status;
    move.started = move.exchange->started;
    move.finished = move.exchange->finished;
    return move;
}

void history_add(struct history *history, struct move move)
{
    exchange_hold(move.exchange, history->arena);
    append(history, with_outcome(move));
}

void history_note(struct history *history, struct move move)
{
    if (history->count >= HISTORY_MAX_MOVES) {
        history->left_out++;
        return;
    }
    move = with_outcome((struct move){move.exchange, move.ref, move.is_admitted, .run = NULL});
    move.exchange = NULL;
    append(history, move);
}

void history_add_all(struct history *history, const struct history *other)
{
    history->is_cut_short |= other->is_cut_short;
    history->left_out += other->left_out;
    FOR_MOVES (move, other) {
        if (move->exchange)
            history_add(history, *move);
        else
            append(history, *move);
    }
}

const struct move *history_evidence_from(const struct history *history, const struct move *move)
{
    for (; move && move < history->moves + history->count; move++)
        if (move->exchange)
            return move;
    return NULL;
}

void history_doubt(const struct history *history, struct finding *finding)
{
    /* A send step reads only what its expectations name, and they tell for themselves. */
    FOR_EVIDENCE (move, history) {
        if (move->exchange->unread && move->exchange->role != ROLE_SEND) {
            finding_unread(finding, move->exchange);
            return;
        }
    }
}

bool move_is_named(const struct move *move, const char *label)
{
    return move->exchange->label && strcmp(move->exchange->label, label) == 0;
}

const struct move *history_find(const struct history *history, const char *label)
{
    FOR_EVIDENCE (move, history)
        if (move_is_named(move, label))
            return move;
    return NULL;
}
