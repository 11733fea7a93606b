/* Tokens from OAuth 2's client credentials grant, by secret (RFC 6749) or by assertion (RFC 7523). */
#pragma once

#include "kontrak/client/run.h"

struct oauth_client;

/* `section` is an AUTH's `oauth2`. This reads the private key, and sends nothing. */
int oauth_client_load(struct oauth_client **out, struct arena *arena, const struct value *section,
                      struct error *err);

struct token {
    const char *text;
    double lifetime;           /* in seconds: infinite if it never expires, and NAN if nothing says */
    struct exchange *exchange; /* that brought it, if one did */
};

/* The token, and its exchange, live as long as the run. */
int oauth_fetch(struct token *out, struct case_context *context, struct oauth_client *client);

/* What a JWT says of its own lifetime, from `now` if it has no `iat`; NAN for any other token. */
double token_own_lifetime(struct arena *arena, const char *token, double now);
/* Seconds until a JWT's `exp`; NAN if it has none. */
double token_time_left(struct arena *arena, const char *token);
