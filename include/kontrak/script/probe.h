/* The contract's probes, as steps read them. */
#pragma once

#include "kontrak/contract/contract.h"
#include "kontrak/model/subject.h"

enum probe_kind {
    PROBE_EFFECTS,  /* a count from before the intent began, which never falls */
    PROBE_APPLIED,  /* a count as it is */
    PROBE_IN_STATE, /* 1 while the receiver's state meets `stored`, else 0 */
    PROBE_VALUE,    /* a value as it is */
};

struct probe {
    enum probe_kind kind;
    const struct value *request;
    const char *name;           /* set if it is one of several */
    const char *dependency;     /* the DEPENDENCY.ROUTE whose calls it counts, or NULL */
    const struct value *stored; /* a matcher */
    bool is_shared;             /* it cannot tell one intent from another */
    bool goes_by_id;            /* of the resource that the request made, so it sees no other */
    bool is_exact;              /* it sees every effect at once, and needs no proof of that */
    bool is_of_receiver;
    bool is_in_place; /* a step wrote it */
};

/* Whether it counts one intent's effects, and may miss one on another page or a replica that lags. */
static inline bool probe_may_miss_effects(const struct probe *probe)
{
    return probe->kind == PROBE_EFFECTS && !probe->is_shared && !probe->is_exact;
}

struct probes {
    const struct probe *items;
    size_t count;
};

#define FOR_PROBES(each, probes)                                                                             \
    for (const struct probe *(each) = (probes).items; (each) && (each) < (probes).items + (probes).count;    \
         (each)++)

/* Each is empty if the contract has no such probe. */
struct probes probes_of_effects(struct arena *arena, const struct contract *contract,
                                const struct value *section);
struct probes probes_of_applied(struct arena *arena, const struct value *operation);
struct probes probes_of_state(struct arena *arena, const struct contract *contract);
/* For the state at that place in the receiver's `sequence`. */
struct probes probes_in_state(struct arena *arena, const struct contract *contract, size_t rank);
struct probes probes_of_one(struct arena *arena, struct probe probe);

/* Whether a probe or a hook can tell one intent of the section from another. */
bool action_names_intent(const struct value *action, const struct value *section,
                         const struct contract *contract);
/* Whether it uses something that the section's `setup` captures. */
bool action_needs_setup(const struct value *action, const struct value *section,
                        const struct contract *contract);
/* Whether it uses the name, itself or through one of `vars`. */
bool action_mentions(const struct value *action, const char *name, const struct contract *contract);
