/* An operation's states as a graph. Its edges are the transitions, and each action's `from` and `to`. */
#pragma once

#include "kontrak/data/value.h"

bool lifecycle_declares(const struct value *operation, const struct value *state);
bool lifecycle_is_final(const struct value *operation, const struct value *state);

/* Whether `from` is, or leads to, one of `goals`: a state or a list. */
bool lifecycle_leads_to(const struct value *operation, const struct value *from, const struct value *goals);

/* The same, by itself: along a transition that no action or event makes, or along any if it has
 * `settles_within`. */
bool lifecycle_moves_to(const struct value *contract, const struct value *operation, const struct value *from,
                        const struct value *goals);
/* Whether it may leave that state by itself. */
bool lifecycle_moves_on(const struct value *contract, const struct value *operation,
                        const struct value *from);

/* The name of the first action on a shortest way to a goal by actions alone; NULL if there is none. */
const char *lifecycle_next_action(const struct value *operation, const struct value *from,
                                  const struct value *goals);

enum version_order { VERSION_FELL, VERSION_SAME, VERSION_ROSE };

/* Numbers and times have an order. Any other version rises by changing. */
enum version_order version_compare(const struct value *before, const struct value *after);
/* False unless both are given, and have an order. */
bool version_is_above(const struct value *version, const struct value *other);
