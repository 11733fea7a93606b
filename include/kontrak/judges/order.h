/* Linearizability: whether some order of a resource's moves, consistent with their times, fits its model. It
 * knows nothing of HTTP. States, moves and versions are small numbers, and a set of them is a word. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { SET_CAPACITY = 64, NO_STATE = SET_CAPACITY, NO_VERSION = 0 };

static inline uint64_t set_of(size_t member)
{
    return member < SET_CAPACITY ? (uint64_t)1 << member : 0;
}

static inline bool set_has(uint64_t set, size_t member)
{
    return (set & set_of(member)) != 0;
}

struct model_action {
    uint64_t from;
    size_t to;      /* NO_STATE if it leaves the state as it is */
    size_t at_most; /* 0 for no limit */
};

struct model {
    size_t state_count;
    uint64_t final;
    /* For each state: those one transition away, all that are ahead, and where it may get to by itself. */
    uint64_t next[SET_CAPACITY], ahead[SET_CAPACITY], drift[SET_CAPACITY];
    struct model_action *actions;
    size_t action_count;
};

enum write_kind { WRITE_ACTION, WRITE_UPDATE, WRITE_EVENT };
/* One whose result is unknown may have succeeded, or never have happened. */
enum write_result { WRITE_SUCCEEDED, WRITE_REFUSED, WRITE_UNKNOWN };

struct write {
    enum write_kind kind;
    enum write_result result;
    size_t which;      /* the action, or the event's state */
    double start, end; /* it happened at some moment between them; `end` may be infinite */
    size_t sent_version, shown_version;
    bool was_superseded; /* a later version than it sent had been seen before it began */
    bool had_no_effect;  /* so this event cannot have moved the state */
};

struct effect_range {
    size_t least, most;
};

struct order_problem {
    const struct model *model;
    const struct write *writes;
    size_t count;
    uint64_t initial, final; /* where the resource may have begun, and ended */
    size_t initial_version;
    const struct effect_range *effects; /* how often each action must have had an effect; or NULL */
    size_t most_work;                   /* in positions visited */
};

/* The resource after some of the writes. */
struct position {
    uint64_t done, effective; /* writes */
    uint64_t old_versions;
    uint32_t state, version;
};

/* The model: where that write can lead. Returns how many positions there are, which is 0 if it cannot have
 * had its result here. */
size_t model_step(struct position out[2], const struct order_problem *problem, struct position here,
                  size_t write);
/* Whether the resource may end here, given that no write is due. */
bool model_may_end(const struct order_problem *problem, struct position here);

enum order_verdict { ORDER_FOUND, ORDER_IMPOSSIBLE, ORDER_TOO_HARD };

/* If there is none, this tells of the orders that came furthest. */
struct order {
    enum order_verdict verdict;
    size_t stuck_at; /* the write that none could place; `count` if they placed all, and ended wrongly */
    uint64_t states; /* that they were in */
};

struct order order_find(const struct order_problem *problem);
