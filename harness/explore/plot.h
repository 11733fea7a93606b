/* A history before it is played: its moves, which become public steps. */
#pragma once

#include "kontrak/contract/contract.h"
#include "topic.h"

enum { MOST_MOVES = 14 };

struct planned {
    enum move_kind kind;
    size_t which; /* the action, or the event's place in `sequence` */
    size_t key;   /* actions and updates that have the same are copies of one request */
    bool is_stale;
    bool joins_race; /* with the move before it */

    /* Noise. */
    bool hangs_up;
    unsigned hang_up_ms;
    const char *route, *fault; /* of a dependency */

    size_t pair; /* its place in the table of coverage */
};

/* For an operation, the first move is its request. */
struct plot {
    const struct topic *topic;
    size_t count;
    struct planned moves[MOST_MOVES];
};

/* Whether how it ends may be a matter of timing. */
bool plot_is_racy(const struct plot *plot);

/* Such as "create_order; capture; refund, hanging up". */
const char *plot_describe(struct arena *arena, const struct plot *plot);
const struct value *planned_step(struct arena *arena, const struct topic *topic, const struct planned *move);
const struct value *plot_steps(struct arena *arena, const struct plot *plot);
/* A check that plays the steps, and judges their history. */
const struct value *history_check(struct arena *arena, const struct value *steps);
