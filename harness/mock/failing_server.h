/* The role of the API that one run of a client talks to, on a mock server of its own. */
#pragma once

#include "certificate.h"
#include "kontrak/io/child.h"
#include "kontrak/io/lag.h"
#include "kontrak/mock/client_runner.h"
#include "kontrak/mock/responses.h"

struct failing_server {
    struct run *run;
    struct intent *intent; /* its subject is the contract's `client`; its arena holds the server */
    const struct play *play;
    struct client_run *summary;
    struct certificate_files tls; /* for HTTPS; else empty */
    struct child *client; /* its `exit` is woken at each request; it may be set once the server is open */

    const char *url;
    struct secrets *secrets; /* the run's secret and tokens */
    struct history seen;
    size_t attempts, token_requests;
    const struct exchange *first_attempt, *latest_attempt;
    struct program_lag client_lag;
    struct exchange *stalled;
    const char *stray; /* the first request that got a 404 */

    bool has_revoked, has_throttled_token;
    struct value *new_tokens; /* issued since the 401 */
    struct listener_trouble trouble;
};

/* The first five fields are the caller's to set. Gives the intent `server_url`, `server_ca` and `secret`. It
 * listens for as long as `lifetime` lives. */
int failing_server_open(struct failing_server *server, struct arena *lifetime, struct error *err);

bool failing_server_has_had_enough(const struct failing_server *server);
