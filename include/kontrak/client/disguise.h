/* Ways to write a request that a careless rate limiter counts apart from the plain one. */
#pragma once

#include "kontrak/client/request.h"

/* `disguise` is doubled-slash, last-slash, percent-encoding, or a header with the caller's address. */
void disguise_apply(struct outgoing *outgoing, const char *disguise);
