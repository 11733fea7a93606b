/* Credentials that are nearly right. */
#pragma once

#include "kontrak/base/arena.h"

#include <stdbool.h>

enum alteration {
    ALTERATION_NONE,
    ALTERATION_MIDDLE,
    ALTERATION_END,
    ALTERATION_EMPTY,
    ALTERATION_SHORT,
    ALTERATION_CASE,
    ALTERATION_SIGNATURE,    /* of a JWT */
    ALTERATION_UNSIGNED,     /* a JWT with `alg: none` */
    ALTERATION_WRONG_SECRET, /* for the request's signature */
    ALTERATION_NO_SIGNATURE,
    ALTERATION_COUNT,
};

/* Takes the names above in lower case, as in "wrong-secret"; NULL is none. */
enum alteration alteration_named(const char *name);

bool alteration_is_of_request_signature(enum alteration how);

/* NULL if the credential cannot be altered so. */
const char *credential_alter(struct arena *arena, const char *credential, enum alteration how);
