/* Who a request goes as. The name NULL is the contract's `auth`. */
#pragma once

#include "kontrak/traffic/target.h"

/* Adds the credentials that the contract spells out to the target's secrets. */
struct identities *identities_new(struct target *target);

/* Adds the identity's headers. It may first have to get a token. */
int identity_authorize(struct exchange *exchange, struct lane *lane, const char *name);

/* Its own `vars`, or NULL. */
const struct value *identity_variables(const struct target *target, const char *name);

/* Tokens may not survive a restart of the target. */
void identities_forget_tokens(struct target *target);
