/* A certificate for a server on loopback, from an authority that signs nothing else. */
#pragma once

#include "kontrak/base/error.h"

struct certificate_files {
    const char *authority; /* what a client trusts */
    const char *server;    /* the server's certificate and its key */
};

int certificate_make(struct certificate_files *out, struct arena *arena, const char *folder,
                     struct error *err);
