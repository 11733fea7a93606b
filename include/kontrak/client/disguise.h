/* Ways to write a request that a careless rate limiter counts apart from the plain one. */
#pragma once

#include "kontrak/client/request.h"

/* `disguise` is a header that names the caller's address, or doubled-slash, last-slash or percent-encoding.
 */
void disguise_apply(struct outgoing *outgoing, const char *disguise);
