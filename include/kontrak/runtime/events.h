/* An intent's events for the receiver. */
#pragma once

#include "kontrak/runtime/actor.h"

/* Makes the resource that they are about, once: by the receiver's operation, or its `setup` has. */
int events_make_resource(struct case_run *run, struct actor *actor);
/* The same event each time, for the state at that place in `sequence`. */
struct webhook_event *event_of(struct case_run *run, struct actor *actor, size_t rank);
/* Before the first of them is asked for. */
void events_share_one_time(struct case_run *run, struct actor *actor);
/* Another for that state, which comes after them all. */
struct webhook_event *event_after_last(struct case_run *run, struct actor *actor, size_t rank);

/* Call it before a delivery. Probes then go by this event, and count from here if its resource is new.
 * `event` is NULL if the delivery is not genuine. */
int event_announce(struct case_run *run, struct actor *actor, const struct webhook *webhook,
                   struct webhook_event *event);
/* A genuine delivery, as evidence. It fails unless it gets a 2xx. */
int event_deliver(struct case_run *run, struct actor *actor, size_t rank);
/* Delivers the events before that place, waits until they show, and counts from there. */
int events_lead_up(struct case_run *run, struct actor *actor, size_t rank);
/* Inconclusive if the state probe shows the last state already. */
int events_require_room(struct case_run *run, struct actor *actor);
