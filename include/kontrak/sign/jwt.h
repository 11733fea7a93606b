/* JSON Web Tokens. */
#pragma once

#include "kontrak/data/value.h"

struct jwt_key;

/* RSA signs as RS256, and P-256 as ES256. It lives as long as the arena. The error has no place. */
int jwt_key_load(const struct jwt_key **out, struct arena *arena, struct bytes pem, struct error *err);

/* `key_id` may be NULL. */
int jwt_sign(const char **out, struct arena *arena, const struct jwt_key *key, const char *key_id,
             const struct value *claims, struct error *err);

/* Not verified. NULL if the token is no JWT. */
const struct value *jwt_claims(struct arena *arena, const char *token);
