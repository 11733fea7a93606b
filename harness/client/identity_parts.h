/* What identity.c, credentials.c and renewal.c share. */
#pragma once

#include "kontrak/client/identity.h"
#include "login.h"

struct identity {
    const char *name;
    const struct value *auth;
    struct oauth_client *oauth;
    struct login *login;
    const struct request_signer *signer;
    struct value *headers[ALTERATION_COUNT];
    struct token token;
    bool is_renewable;
    double renew_at; /* 0 while it has yet to get a token */
    struct semaphore fetching;

    size_t generation; /* how many tokens or sessions it has had */
    double fetched_at;
    double worked_at;          /* when the latest request that was let in started; 0 if none was */
    bool was_forbidden;        /* so the target knows it, even if it may do nothing */
    double renewed_in_vain_at; /* when new credentials were last refused like the old */
    struct {
        double from, until;
    } lapse; /* some time in which its credentials last ran out unannounced */
};

struct identities {
    struct identity *items;
    size_t count;
};

/* These set the identity's headers, as they are and in each alteration. */
void credentials_use_bearer(struct run *run, struct identity *identity, struct token token);
void credentials_use_basic(struct run *run, struct identity *identity, const char *user,
                           const char *password);
void credentials_use_headers(struct run *run, struct identity *identity, const struct value *headers);
/* After a login, with its headers. */
void credentials_use_session(struct run *run, struct identity *identity, const struct value *headers);

const char *credentials_header(const struct identity *identity, const char *name, enum alteration how);
/* False if the alteration fits none of them. */
bool credentials_alter_cookies(struct run *run, struct cookies cookies, enum alteration how);
