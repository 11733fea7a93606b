/* The one rule for what is sensitive, by the name that a value stands under. */
#pragma once

#include "kontrak/base/buffer.h"

/* Whether one of its words, in any letter case or spelling style, is a word for a credential. */
bool name_is_sensitive(struct bytes name);

/* Whether its last word says that the value only describes something, as in token_url or expires_at. Such a
 * name is not sensitive, and its value stays readable inside an object whose name is. */
bool name_is_descriptive(struct bytes name);
