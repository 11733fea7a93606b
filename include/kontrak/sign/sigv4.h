/* AWS Signature Version 4. */
#pragma once

#include "kontrak/data/value.h"

struct sigv4_key {
    const char *access_key, *secret_key, *region, *service;
};

struct sigv4_request {
    const char *method, *url;
    struct value *headers; /* a map of strings, with the names in lower case */
    struct bytes body;
};

/* Adds to the headers, and respells the URL so that it can be read in only one way. */
void sigv4_sign(struct sigv4_request *request, struct arena *arena, const struct sigv4_key *key,
                double unix_time);
