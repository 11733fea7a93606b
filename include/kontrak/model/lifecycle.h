/* An operation's states as a graph. Its edges are the transitions, and each action's `from` and `to`. */
#pragma once

#include "kontrak/data/value.h"

bool lifecycle_declares(const struct value *operation, const struct value *state);
bool lifecycle_is_final(const struct value *operation, const struct value *state);

/* Whether `from` is, or leads to, one of `goals`: a state or a list. */
bool lifecycle_leads_to(const struct value *operation, const struct value *from, const struct value *goals);

/* The name of the first action on a shortest way to a goal by actions alone; NULL if there is none. */
const char *lifecycle_next_action(const struct value *operation, const struct value *from,
                                  const struct value *goals);

enum version_order { VERSION_FELL, VERSION_SAME, VERSION_ROSE };

/* Numbers and times have an order. Any other version rises by changing. */
enum version_order version_compare(const struct value *before, const struct value *after);
