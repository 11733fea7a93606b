/* An identity's `aws_sigv4` and `signature`. */
#pragma once

#include "alteration.h"
#include "kontrak/client/run.h"

struct request_signer;

/* *out is NULL if the identity signs nothing. */
int request_signer_load(const struct request_signer **out, struct run *run, const struct value *auth,
                        struct error *err);

/* Whether there is a signature, and the alteration is one of it. */
bool request_signer_alters(const struct request_signer *signer, enum alteration how);

/* Signs a request that is otherwise whole, by the target's clock. A header that the contract's `request` sets
 * stays as it is. Takes a NULL signer. */
int request_sign(struct exchange *exchange, struct case_context *context, const struct request_signer *signer,
                 const struct value *request, enum alteration how);
