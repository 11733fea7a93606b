/* What a contract holds under sensitive names, beyond the credentials that it declares. */
#pragma once

#include "kontrak/contract/contract.h"

/* Under such a key, values are the user's own, and not the format's. */
bool sensitive_key_holds_data(const struct value *key);
/* Under such a key the names are too, as in a body, so each may be a sensitive one. */
bool sensitive_key_holds_names(const struct value *key);

/* Whether what stands under the name in such data is hidden, given whether what holds it is. */
bool sensitive_name_hides(struct bytes name, bool is_parent_hidden);
/* Whether the member of a schema is about a property with a sensitive name, given whether what holds it is.
 */
bool sensitive_in_schema(const struct member *member, bool is_parent_sensitive);
/* Whether the item is the value of an option such as --password, as in a command. */
bool sensitive_follows_option(const struct value *list, size_t index);

/* None for what is no scalar, or is a malformed template. */
struct template_parts template_parts_of(struct arena *arena, const struct value *value);

/* Whether a template in it names a sensitive variable. */
bool sensitive_is_mentioned(struct arena *arena, const struct value *written);

void sensitive_learn(struct secrets *secrets, struct arena *arena, const struct contract *contract);
