/* An identity's `login`: its steps, and the session that they leave. */
#pragma once

#include "kontrak/io/cookie_jar.h"
#include "request_signer.h"

struct login;

/* `name` is the identity's. This sends nothing. */
struct login *login_new(struct run *run, const char *name, const struct value *section,
                        const struct request_signer *signer);

/* Starts a new session, and gives `headers` filled in, which live until the next. A login that is refused is
 * not tried again, since that could lock the account. */
int login_run(const struct value **headers, struct case_context *context, struct login *login);

/* The session's cookies for base_url's origin. */
struct cookie_jar *login_jar(struct login *login);

/* Whether the header's value comes from a step's capture. */
bool login_captures_header(const struct login *login, const char *name);

bool login_is_asked_for(const struct login *login, struct exchange *exchange);

/* Adds them to the request's Cookie header. */
void cookies_send(struct exchange *exchange, struct cookies cookies);
/* Puts the response's cookies in the jar, and keeps them out of all output. */
void cookies_take(struct cookie_jar *jar, struct run *run, const struct exchange *exchange);
