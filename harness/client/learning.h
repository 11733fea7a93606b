/* Learns a run's secrets from its traffic, before any of it is shown. */
#pragma once

#include "kontrak/client/intent.h"

struct learning *learning_new(struct arena *arena, const struct value *contract);

/* What stands under sensitive names in it, but for the keys, ids and signatures that evidence needs. */
void learning_see(struct run *run, struct exchange *exchange);

/* The same for the response to a contract's request or command, whose captures may name more. They are read
 * here, since a step that fails never gets to them. `intent` may be NULL. */
void learning_see_response(struct run *run, struct exchange *exchange, const struct value *request,
                           const struct intent *intent);
/* The same for a step's own captures. */
void learning_see_captures(struct run *run, struct exchange *exchange, const struct value *captures,
                           const struct scope *scope);
