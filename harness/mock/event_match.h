/* Telling a retry from a new event. An id alone cannot, since a faulty sender changes it or reuses it. */
#pragma once

#include "kontrak/model/history.h"

struct event_matcher {
    const struct value *fields; /* the contract's sender.event */
    bool has_seen_look_alikes;  /* different events of this sender agree in every declared field */
};

/* The latest of the deliveries of which `arrival` is another attempt, or NULL. */
const struct move *event_match(struct event_matcher *matcher, const struct history *deliveries,
                               struct exchange *arrival);
