/* What the steps about dependencies share. */
#pragma once

#include "kontrak/script/source.h"

/* The text of `name`, which must be a DEPENDENCY.ROUTE of the contract. */
const char *step_find_route(struct step_source *source, const struct value *name);

/* The step sends the request, or the last event, of its check's subject. Returns whether that is the
 * receiver. */
bool step_bind_caller(struct step_source *source);
/* So many copies of it. */
void traits_caller(struct traits *traits, const struct intent_plan *intent, bool is_of_receiver,
                   double copies);
