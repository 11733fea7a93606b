/* Who a request goes as. The name NULL is the contract's `auth`. */
#pragma once

#include "kontrak/client/oauth.h"

/* Adds the credentials that the contract spells out to the run's secrets. */
int identities_open(struct run *run, struct error *err);

/* Adds the identity's headers and cookies. It may first have to get a token, or log in. An `alteration` is
 * NULL or a name from harness/client/alteration.h. The case is skipped if it does not fit the credentials. */
int identity_authorize(struct exchange *exchange, struct case_context *context, const char *name,
                       const char *alteration);

/* Signs a request that identity_authorize() has seen, once nothing more is to change in it. */
int identity_sign(struct exchange *exchange, struct case_context *context, const struct value *request,
                  const char *alteration);

/* A request that was altered or hung up on cannot show that its credentials had run out. If they turned out
 * to have, the case's pass proves nothing, and it is worth another try. */
void identity_doubt_pass(struct case_context *context);

/* The token that `auth` goes by. Its lifetime is the longer of what its issuer and it itself say. */
int identity_token(struct token *out, struct case_context *context);

/* Its own `vars`, or NULL. */
const struct value *identity_variables(const struct run *run, const char *name);

/* Tokens and sessions may not survive a restart of the target. */
void identities_forget_tokens(struct run *run);
