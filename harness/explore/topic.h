/* What a history is about: an operation, with the receiver's events if they are about its resources, or a
 * receiver alone. */
#pragma once

#include "kontrak/judges/order.h"
#include "kontrak/model/subject.h"

enum move_kind { MOVE_REQUEST, MOVE_ACTION, MOVE_UPDATE, MOVE_EVENT, MOVE_READ };

struct topic {
    struct subject subject;
    const struct value *operation, *receiver; /* either may be NULL */
    const struct value *actions, *sequence;

    bool is_too_large;     /* for a model, so that it has none */
    bool follows_sequence; /* the receiver's `sequence` is its lifecycle */
    struct value *states;  /* their names, by number */
    uint64_t initial;
    struct model model;
};

const struct topic *topic_new(struct arena *arena, const struct value *contract, struct subject subject);

/* NO_STATE if it has none of that name. */
size_t topic_state(const struct topic *topic, const struct value *name);
size_t topic_event_state(const struct topic *topic, size_t rank);
/* Such as "captured or settled". */
const char *topic_describe_states(struct arena *arena, const struct topic *topic, uint64_t states);

/* Whether its model can tell a right history from a wrong one. */
bool topic_has_rules(const struct topic *topic);
