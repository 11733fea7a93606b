/* The one rule for what is sensitive, by the name that a value stands under. */
#pragma once

#include "kontrak/data/value.h"

/* Whether one of its words, in any letter case or spelling style, is a word for a credential. */
bool name_is_sensitive(struct bytes name);

/* Whether its last word says that the value only describes something, as in token_url or expires_at. Such a
 * name is not sensitive, and its value stays readable inside an object whose name is. */
bool name_is_descriptive(struct bytes name);

/* In a pair such as {"name": "Authorization", "value": "..."}, one member has the name that another stands
 * under. */
enum pair_part { PAIR_NEITHER, PAIR_NAME, PAIR_VALUE };

enum pair_part pair_part_of(struct bytes key);

/* The name that a member of the map stands under: its key, or the sensitive name of a pair whose value it is.
 */
struct bytes name_of_member(const struct value *map, const struct member *member);
