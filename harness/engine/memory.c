#include "memory.h"

#include <math.h>

enum { IN_PLAY_BYTES = 80 << 20, EVIDENCE_BYTES = 32 << 20, MOST_HELD_BY_A_CASE = 60, FEWEST_EXCHANGES = 2 };

struct memory_plan memory_plan_new(const struct run *run, size_t check_count)
{
    return (struct memory_plan){.run = run,
                                .turn = {.capacity = 1},
                                .evidence_share = EVIDENCE_BYTES / (check_count + 1),
                                .spare_evidence = EVIDENCE_BYTES};
}

size_t memory_claim(struct memory_plan *memory, const struct script_case *the_case)
{
    double held = fmin(the_case->traits.requests, MOST_HELD_BY_A_CASE);
    size_t claim;

    semaphore_acquire(&memory->turn);
    do
        claim = (size_t)(held * memory->run->exchange_bytes);
    while (memory->claimed > 0 && memory->claimed + claim > IN_PLAY_BYTES &&
           task_wait(&memory->released, INFINITY));
    memory->claimed += claim;
    semaphore_release(&memory->turn);
    return claim;
}

void memory_release(struct memory_plan *memory, size_t claimed)
{
    memory->claimed -= claimed;
    task_wake_all(&memory->released);
}

static bool has_room(struct memory_plan *memory, const struct finding *finding, size_t *used, size_t size,
                     size_t share)
{
    if (*used + size <= share) {
        *used += size;
        return true;
    }
    if (finding->verdict == VERDICT_PASS || size > memory->spare_evidence)
        return false;
    memory->spare_evidence -= size;
    return true;
}

void memory_thin_evidence(struct memory_plan *memory, struct finding *finding)
{
    size_t used = 0, kept = 0;

    for (size_t i = 0; i < finding->evidence_count; i++) {
        struct exchange *exchange = finding->evidence[i];

        if (exchange->id != finding->decisive &&
            !has_room(memory, finding, &used, arena_size(exchange->arena), memory->evidence_share / 2)) {
            exchange = exchange_outline(exchange, finding->arena);
            if (!has_room(memory, finding, &used, arena_size(exchange->arena), memory->evidence_share) &&
                kept >= FEWEST_EXCHANGES)
                continue;
        }
        finding->evidence[kept++] = exchange;
    }
    finding->evidence_count = kept;
}

void memory_compact_evidence(struct finding *finding)
{
    for (size_t i = 0; i < finding->evidence_count; i++) {
        struct exchange *exchange = finding->evidence[i];

        /* Another holder may still add to it, and would keep it anyway. */
        if (exchange->holders > 1)
            continue;
        finding->evidence[i] = exchange_transcript(exchange, finding->arena);
        exchange_let_go(exchange, finding->arena);
    }
}
