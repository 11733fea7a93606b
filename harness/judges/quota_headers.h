/* What a response's headers say is left of a rate limit, in the IETF's drafts and by custom. */
#pragma once

#include "kontrak/model/exchange.h"

struct remainder {
    const char *header, *text;
    double remaining; /* NAN if it is no number */
    double limit;     /* NAN if the headers give none in requests */
};

struct remainders {
    struct remainder *items;
    size_t count;
};

struct remainders quota_headers_read(struct arena *arena, const struct message *response);
