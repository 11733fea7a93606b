/* Refusals that are not the target's fault: the credentials ran out, or were signed before its clock was
 * known. */
#pragma once

#include "kontrak/client/request.h"

typedef int send_function(struct exchange **out, struct case_context *context,
                          const struct outgoing *outgoing);

/* Learns from a response, and sets `is_refusal_in_doubt`. The run sees such an exchange only once one of the
 * functions below has decided about it. */
void renewal_see(struct case_context *context, const struct outgoing *outgoing, struct exchange *exchange);

/* Sends the request again. *out, which the caller then holds, is the response to go by; NULL if the refusal
 * stands. */
int renewal_resend(struct exchange **out, struct case_context *context, const struct outgoing *outgoing,
                   struct exchange *refusal, send_function *send);

/* It is not judged, and the next request gets new credentials. */
void renewal_forgive(struct run *run, struct exchange *refusal);
/* It is judged like any response. */
void renewal_let_stand(struct run *run, struct exchange *refusal);
