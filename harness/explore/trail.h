/* All that was sent about one resource, and what came back. The files that judge a history share it. */
#pragma once

#include "kontrak/explore/journal.h"
#include "kontrak/runtime/actor.h"
#include "topic.h"

/* One logical request, whose copies share a key or an event's id. */
struct entry {
    enum move_kind kind;
    size_t which; /* the action, or the event's place in `sequence` */
    const char *name;
    const char *key;             /* NULL if nothing tells its copies from new requests */
    const struct value *version; /* that it sends */
    bool is_altered;             /* a step edited it or sent it as another, so it may be refused for that */
    bool is_expected;            /* a step's `expect` names its status */
    bool is_provoked;            /* a dependency had been faulted */

    size_t turn; /* for the replica of its next copy */
    struct outgoing outgoing;
    struct delivery delivery;
    struct webhook_event *event;

    /* What sending it again came to. */
    bool is_stuck, keeps_failing;
    bool was_repeated; /* as new requests, for want of a key; or it is one of those */
};

enum result { RESULT_SUCCESS, RESULT_REFUSED, RESULT_ERROR, RESULT_NONE };

/* One copy of an entry. */
struct record {
    struct entry *entry;
    struct exchange *exchange;
    enum result result;
    bool may_be_conflict, may_be_in_flight, may_be_replay; /* as the contract describes them */
    bool is_added;                                         /* by kontrak, after the steps */
    bool is_set_aside;                                     /* a refusal that was put to the test again */
    const struct value *id, *state, *version;
};

/* A probe of effects, for an entry's kind and `which`. */
struct count {
    enum move_kind kind;
    size_t which;
    const struct entry *event; /* if it goes by one event's id */
    const struct probe *probe;
    bool is_read;
    double value, highest;
    struct exchange *exchange; /* may be NULL */
};

/* What the target shows in the end. */
struct end_state {
    uint64_t states;             /* that fit what was read */
    const char *state;           /* in the target's words; NULL if none was read */
    const struct value *version; /* may be NULL */
    struct exchange *exchange;
    struct count *counts;
    size_t count_count;
};

struct trail {
    struct arena *arena;
    struct case_run *run;
    struct actor *actor;
    const struct topic *topic;
    double settle;

    struct entry **entries;
    size_t entry_count;
    struct record **records; /* in the order in which they were seen */
    size_t record_count;
    uint64_t initial;
    bool lacks_baseline; /* its request went before a probe could be read */
    bool is_overfull;
    bool lacks_probe; /* one was left out, since it counts for all intents together */

    struct end_state ending;
    struct ruling rulings[RULE_COUNT];
};

#define FOR_RECORDS(each, trail)                                                                             \
    for (struct record *const *each##_at = (trail)->records, *(each);                                        \
         each##_at && each##_at < (trail)->records + (trail)->record_count && ((each) = *each##_at);         \
         each##_at++)

/* trail.c */
struct entry *trail_add_entry(struct trail *trail, struct entry entry);
/* Each copy goes to another replica than the last, and so does each new entry. 0 if there are none. */
size_t entry_next_replica(const struct trail *trail, struct entry *entry);
/* Ask before the actor has absorbed the response. NULL once there are too many. */
struct record *trail_record(struct trail *trail, struct entry *entry, const struct attempt *attempt);
/* The copy whose success came first, or NULL. */
const struct record *trail_success(const struct trail *trail, const struct entry *entry);
const struct record *trail_last(const struct trail *trail, const struct entry *entry);
/* Whether it is an action that sends a DELETE. */
bool entry_deletes(const struct entry *entry);
/* Whether a copy succeeded, or nothing shows that none did. */
bool entry_may_have_acted(const struct trail *trail, const struct entry *entry);
/* Whether it may have been one with the key of a copy that was still running. */
bool record_is_in_flight(const struct trail *trail, const struct record *record);
/* No response, a 5xx, or in flight. */
bool record_is_open(const struct trail *trail, const struct record *record);
/* Whether another write was under way, which may have held a lock. */
bool record_is_contended(const struct trail *trail, const struct record *record);
/* Whether one may have been, unseen: an accepted event, or a copy that got no response. */
bool record_is_shadowed(const struct trail *trail, const struct record *record);
/* The first response that told how it went, if that is a conflict. A later one may be a stored copy. */
struct record *trail_conflict(const struct trail *trail, const struct entry *entry);
/* Such as "refund 2", where there are several. */
const char *entry_name(const struct trail *trail, const struct entry *entry);
const char *record_response(const struct trail *trail, const struct record *record);

/* retry.c: what a good caller sends again. */
int retry_until_known(struct trail *trail, struct entry *entry);
int retry_all(struct trail *trail);
/* Sends each refusal that is shadowed once more, now that nothing else runs. */
int retry_shadowed(struct trail *trail);

/* ending.c */
/* Call it before the entry's first copy is sent. */
int ending_prepare(struct trail *trail, struct case_context *context, const struct entry *entry);
/* Reads the state and the probes once. */
int ending_read(struct trail *trail);

/* rules.c: these have no clock and send nothing. With no `ending`, only failures are definite. */
void rules_judge(struct trail *trail, const struct end_state *ending);
/* Whether the history would be linearizable but for refusals that are shadowed. */
bool rules_turn_on_shadow(const struct trail *trail);
#define RULING_FAILURE(...) ((struct ruling){VERDICT_FAIL, __VA_ARGS__})

/* key_rule.c and effect_rule.c: what needs no order. */
struct ruling key_rule(const struct trail *trail);
struct ruling effect_rule(const struct trail *trail, const struct end_state *ending);
/* Such as "refund had 2 effects". */
const char *count_describe(const struct trail *trail, const struct count *count);

/* settle.c: sends again what is unknown, waits for the end, and leaves the trail's rulings. */
void trail_settle(struct trail *trail, unsigned hasty);

/* timeline.c: the figure for the result. */
const struct value *timeline_of(struct arena *arena, const struct trail *trail,
                                const struct exchange *decisive);
